from tests.compatibility.surface import facts, promised


async def test_the_public_names_are_those_promised(tmp_path):
    """The command line's JSON is made from the Python records, so their fields cover it."""
    present, baseline = await facts(tmp_path), promised()
    assert sorted(baseline - present) == [], "programs rely on these"
    assert sorted(present - baseline) == [], "promise them: python -m tests.compatibility.surface"
