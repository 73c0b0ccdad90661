"""Results are framed exactly as protobuf would frame them."""

from hypothesis import given, settings
from hypothesis import strategies as st

from turnwire_api import v1 as pb
from turnwire_services.rpc.frames import FRAME_BYTES, Frames

ids = st.integers(0, 2**64 - 1)
sizes = st.sampled_from([0, 1, 110, 127, 128, 16_370, 16_384, 70_000, 1 << 21])


@settings(deadline=None)
@given(st.lists(st.tuples(ids, sizes, st.booleans()), max_size=6))
def test_frames_hold_their_results_in_order_and_keep_to_their_size(specs):
    frames, results, total = Frames(), [], 0
    for id, size, is_ask in specs:
        message = pb.Message(body={"data": bytes(size)}) if size else None
        field = "ask" if is_ask else "withdraw"
        answer = pb.AskResponse(reply=message) if is_ask else pb.WithdrawResponse(message=message)
        total += frames.add(id, field, answer)
        results.append(pb.Result(id=id, **{field: answer}))
    taken = []
    while frames:
        taken.append(frames.take())
    assert all(len(frame) <= FRAME_BYTES for frame in taken)
    assert sum(map(len, taken)) == total
    assert list(pb.ExchangeResponse.FromString(b"".join(taken)).results) == results
