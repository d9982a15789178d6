"""Work that outlives its caller still ends, and only a surprise is logged."""

import asyncio

import pytest

from ostraca_core.errors import Unavailable
from ostraca_core.tasks import to_the_end


@pytest.mark.parametrize(("error", "logged"), [(Unavailable("down"), []), (KeyError(), [KeyError])])
def test_abandoned_work_ends_and_logs_only_a_surprise(error, logged, caplog):
    async def abandon():
        ended = asyncio.Event()

        async def work():
            await asyncio.sleep(0.01)
            asyncio.get_running_loop().call_later(0.01, ended.set)
            raise error

        to_the_end(work()).cancel()
        await asyncio.wait_for(ended.wait(), 5)

    asyncio.run(abandon())
    assert [record.exc_info[0] for record in caplog.records] == logged
