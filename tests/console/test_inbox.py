import asyncio

import pytest
from playwright.async_api import expect

from tests.console.agents import deploy, lead

pytestmark = pytest.mark.programs

DIFF = "--- a.txt\n+++ a.txt\n@@ -1 +1 @@\n-helo\n+hello"


async def test_an_approver_sees_what_would_run_and_approves_or_denies(stage):
    await stage.agent("deployer", deploy)
    await stage.agent("lead", lead, "shop/lead", worktree="/srv/shop")
    page = await stage.open(token={"name": "ada"})
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()

    request = await stage.client.request("shop/lead", "./deploy.sh --prod")
    card = page.get_by_role("article").filter(has_text="./deploy.sh --prod")
    await expect(card).to_contain_text("shop/lead › helper")  # noqa: RUF001
    await expect(card).to_contain_text("/srv/shop")
    await expect(page).to_have_title("(1) Inbox · Turnwire")
    await card.get_by_role("button", name="Approve").click()
    assert (await stage.client.wait(request)).text == "approved"

    request = await stage.client.request("shop/lead", DIFF)
    card = page.get_by_role("article").filter(has_text="a.txt")
    await expect(card.locator(".removed")).to_have_text("-helo")
    await expect(card.locator(".added")).to_have_text("+hello")
    await card.get_by_label("Reason").fill("not today")
    await card.get_by_role("button", name="Deny").click()
    assert (await stage.client.wait(request)).text == "denied not today"

    await page.get_by_role("link", name="Answered").click()
    await expect(page.locator(".verdict")).to_contain_text(["denied by @ada", "approved by @ada"])


async def test_questions_are_answered_by_keyboard_alone(stage):
    async def ask(turn):
        colour = await turn.question("Which colour?", options=["red", "blue"])
        name = await turn.question("Which name?")
        return f"{colour.option} {name.text}"

    await stage.agent("designer", ask, "designer")
    page = await stage.open("/settings")
    request = await stage.client.request("designer", "Design it")
    await expect(page.get_by_role("heading", name="Settings")).to_be_visible()
    await page.keyboard.type("gi")
    await expect(page.get_by_role("radio", name="red")).to_be_visible()
    await page.keyboard.press("j")
    await expect(page.get_by_role("article")).to_be_focused()
    for key in "Tab", "Tab", "Tab", "ArrowDown", "Tab", "Tab", "Enter":
        await page.keyboard.press(key)
    await expect(page.get_by_text("Which name?")).to_be_visible()
    for key in "j", "Tab", "Tab", "Tab":
        await page.keyboard.press(key)
    await page.keyboard.type("jigs")  # Shortcuts are letters like any other in a field.
    await page.keyboard.press("Control+Enter")
    assert (await stage.client.wait(request)).text == "blue jigs"


async def test_a_question_that_was_answered_elsewhere_cannot_be_answered_again(stage):
    async def ask(turn):
        return (await turn.question("Which name?")).text

    await stage.agent("designer", ask, "designer")
    live = await stage.open()
    # This browser hears no events, so it learns of the answer only by being refused.
    deaf = await stage.open("/settings")
    await deaf.route("**/Watch", lambda route: None)
    request = await stage.client.request("designer", "Design it")
    await live.get_by_label("Your answer").fill("second")
    await deaf.goto("/inbox")
    await deaf.get_by_label("Your answer").fill("third")

    [question] = await stage.client.questions()
    await stage.client.respond(question, text="first")
    await expect(live.get_by_role("article")).to_contain_text("answered by @operator first")
    await expect(live.get_by_role("button", name="Answer")).to_have_count(0)
    await deaf.get_by_role("button", name="Answer").click()
    await expect(deaf.get_by_role("article")).to_contain_text("answered by @operator first")

    await live.goto(f"/inbox/{question.id}")
    await expect(live.get_by_role("article")).to_contain_text("answered by @operator first")
    await expect(live.get_by_role("button", name="Answer")).to_have_count(0)
    assert (await stage.client.wait(request)).text == "first"


async def test_one_tab_notifies_of_an_ask_and_of_a_person_s_request_but_not_a_child_s(stage):
    await stage.agent("deployer", deploy)
    await stage.agent("lead", lead, "shop/lead")
    page = await stage.open("/settings", permissions=["notifications"])
    shown = asyncio.Queue()
    await page.context.expose_function("noteShown", shown.put_nowait)
    await page.context.add_init_script(
        "Notification = class extends Notification {"
        " constructor(title, options) { super(title, options); noteShown(title); } }"
    )
    for tab in page, await page.context.new_page():
        await tab.goto("/inbox")
        await expect(tab.get_by_text("Nothing needs you")).to_be_visible()
        await expect(tab.locator(".connection")).to_contain_text("Live")

    await stage.client.request("shop/lead", "make")
    async with asyncio.timeout(30):
        assert await shown.get() == "shop/helper needs an approval"
        await page.get_by_role("button", name="Approve").click()
        assert await shown.get() == "shop/lead is done"
    assert shown.empty()


async def test_where_a_page_may_not_notify_a_service_worker_does(stage):
    await stage.agent("deployer", deploy, "p/deployer")
    page = await stage.open(permissions=["notifications"])
    shown = asyncio.Queue()
    await page.expose_function("noteShown", shown.put_nowait)
    await page.evaluate("""() => {
        Notification = class extends Notification { constructor() { throw new TypeError(); } };
        const show = ServiceWorkerRegistration.prototype.showNotification;
        ServiceWorkerRegistration.prototype.showNotification = function (title, options) {
            return show.call(this, title, options).then(() => noteShown(title));
        };
    }""")
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
    await stage.client.request("p/deployer", "make")
    assert await asyncio.wait_for(shown.get(), 30) == "p/deployer needs an approval"
