"""What a scripted model does, on any of the six agents, to change greet.py as a team."""

import re

from tests.bridges.scripted_model import Use, shell

BEFORE = 'def hello():\n    return "hello"\n\n\ndef bye():\n    return "bye"\n'
AFTER = (
    'def hello(name):\n    return f"hello {name}"\n\n\ndef bye(name):\n    return f"bye {name}"\n'
)


def edit_steps(agent, function, path):
    """Give the function a name to greet, with the agent's own tools for files."""
    old = f'def {function}():\n    return "{function}"'
    new = f'def {function}(name):\n    return f"{function} {{name}}"'
    if agent == "codex":
        lines = [f"-{line}" for line in old.split("\n")] + [f"+{line}" for line in new.split("\n")]
        patch = ["*** Begin Patch", f"*** Update File: {path}", "@@", *lines, "*** End Patch"]
        return [shell(agent, "\n".join(["apply_patch <<'EOF'", *patch, "EOF"]))]
    if agent == "opencode":
        return [
            Use("read", filePath=path),
            Use("edit", filePath=path, oldString=old, newString=new),
        ]
    change = {"file_path": path, "old_string": old, "new_string": new}
    edit = (
        Use("replace", instruction="Name", **change) if agent == "gemini" else Use("edit", **change)
    )
    return [Use("read_file", file_path=path), edit]


def script_coder(model, agent, function, repository):
    path = f"{repository}/.turnwire/worktrees/{function}/greet.py"
    commit = shell(agent, f"git commit -am 'Name whom {function} greets'")
    model.script(agent, *edit_steps(agent, function, path), commit)


def script_lead(model, agent, coders):
    """It delegates, and when asked to, merges the branches that its children's results named."""
    merged = []

    def step(call):
        model.script(agent, step)
        heard = "\n".join(call.said_by("user"))
        named = sorted(set(re.findall(r"Branch (turnwire/\w+)", heard)) - set(merged))
        if "Merge both" not in heard:
            return f"Ready: {' '.join(named)}" if named else "They are at work."
        if not named:
            return f"Merged {' and '.join(merged)}."
        merged.append(named[0])
        return shell(agent, f"git merge --no-edit {named[0]}")

    tasks = [
        Use("delegate", agent=coder, name=name, text=f"Make {name}() take a name.")
        for name, coder in coders.items()
    ]
    model.script(agent, *tasks, step)
