import asyncio
import threading

from pfdemod.daemon.lane import Lane


async def test_a_busy_lane_holds_up_no_other_and_still_posts_after_a_cancel():
    busy, other, go, posted = Lane(), Lane(), threading.Event(), []

    def work(number):
        go.wait()
        busy.post(lambda: posted.append((number, threading.get_ident())))

    tasks = [asyncio.create_task(busy.run(work, number)) for number in range(3)]
    assert await other.run(sum, [1, 2]) == 3
    tasks[0].cancel()
    tasks[1].cancel()
    go.set()
    await tasks[2]
    assert posted == [(number, threading.get_ident()) for number in range(3)]
