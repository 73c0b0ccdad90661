import pytest
from playwright.async_api import expect

from tests.console.agents import deploy
from tests.console.browser import sign_in_link

pytestmark = pytest.mark.programs


async def test_a_link_works_once_and_its_token_can_be_revoked_or_given_up(stage):
    page, other = [await (await stage.profile()).new_page() for _ in range(2)]
    await page.goto("/")
    await expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    link = stage.gateway.command("console", "--no-open", "--name", "ada")["url"]
    await page.goto(link)
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert "sign-in" not in page.url
    stored = await page.context.storage_state()
    assert stored["cookies"] == [] and stage.server.token not in str(stored)

    await other.goto(link)
    await expect(other.get_by_role("alert")).to_contain_text("has been used")
    await stage.client.revoke_token("ada")
    await expect(page.get_by_role("alert")).to_contain_text("was revoked")

    await page.goto(await sign_in_link(stage.gateway, stage.client, name="bob"))
    await page.get_by_role("link", name="Settings").click()
    second = await page.context.new_page()
    await second.goto("/sessions")
    await page.get_by_role("button", name="Sign out").click()
    for tab in page, second:
        await expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()
    assert "bob" not in [token.name for token in await stage.client.tokens()]


@pytest.mark.parametrize("stage", [{"flags": ["--no-auth"]}], indirect=True)
async def test_without_auth_it_needs_no_link(stage):
    page = await (await stage.profile()).new_page()
    await page.goto("/maintenance")
    await expect(page.get_by_role("button", name="Place a hold")).to_be_visible()


async def test_a_token_is_offered_only_what_its_roles_allow(stage):
    await stage.agent("deployer", deploy, "p/deployer", "p/held", "q/other")
    await stage.client.hold("p/held")
    waiting = await (await stage.service()).request("p/held", "later")
    request = await stage.client.request("p/deployer", "make it")

    reader = await stage.open(
        token={"roles": ["read"], "projects": ["p"]}, permissions=["notifications"]
    )
    main = reader.get_by_role("main")
    for path, sign in {
        "/inbox": "It waits for someone with the role approve",
        "/sessions/p/deployer": "waits for an approval",
        "/sessions/p/held": "An operator can release it",
        "/maintenance": "from @service",
        f"/messages/{waiting.id}": "Envelope",
        "/sessions/q/other": "Refused",
    }.items():
        await reader.goto(path)
        await expect(main).to_contain_text(sign)
        await expect(main.locator("button, textarea, input"), path).to_have_text([])

    approver = await stage.open("/sessions", token={"roles": ["approve"]})
    await expect(approver.get_by_text("This needs the role read")).to_be_visible()
    places = approver.get_by_role("navigation", name="Screens").get_by_role("link")
    await expect(places).to_have_text(["Inbox1", "Settings"])
    await places.first.click()
    await approver.get_by_role("button", name="Approve").click()
    assert (await stage.client.wait(request)).text == "approved"
    await stage.client.request("p/deployer", "make more")
    await expect(approver.get_by_text("make more")).to_be_visible()
