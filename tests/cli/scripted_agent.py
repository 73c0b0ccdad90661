"""A worker whose requests are a verb and its argument."""

import asyncio

from turnwire import Diff, ToolCall, ToolResult, Usage, Worker

worker = Worker("scripted", capacity=100)


@worker.on_turn
async def obey(turn):
    verb, _, text = turn.text.partition(" ")
    match verb:
        case "echo":
            return text
        case "say":
            await turn.say(text)
            return "said"
        case "edit":
            await turn.record(ToolCall("1", "edit", {"path": text}))
            await turn.record(ToolResult("1", "written", diffs=[Diff.between(text, "a\n", "b\n")]))
            await turn.record(Usage(input_tokens=1200, output_tokens=34, cost=0.25))
            return "edited"
        case "save":
            before, turn.state = turn.state, text
            return before or "nothing"
        case "fail":
            raise RuntimeError(text)
        case "lose":
            await turn.give_up(text)
        case "hang":
            await asyncio.Event().wait()
        case "confirm":
            answer = await turn.confirm("Run it?", action=text, options=["once", "twice"])
            return f"answer={answer.outcome},{answer.option},{answer.text}"
        case "question":
            prompt, *options = text.split("|")
            response = await turn.question(prompt, options=options)
            return f"response={response.outcome},{response.option or response.text}"
        case "delegate":
            name, _, body = text.partition(" ")
            return (await turn.wait(await turn.delegate("scripted", body, name=name))).text


if __name__ == "__main__":
    worker.run()
