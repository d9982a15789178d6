"""Calls between processes, whose requests and replies are lost, delayed, reordered or repeated."""

from types import GeneratorType

from simulation.clock import Future

_TIMEOUT_SECONDS = 0.3


class Network:
    def __init__(self, world):
        self._clock, self._random, self._counts = world.clock, world.random.random, world.counts
        self.processes = {}  # By address.
        self.cut = set()  # Pairs of addresses, each for one direction.
        self.trouble = 0.0  # The chance of each kind of mishap, for each message.

    def call(self, source, address, method, *arguments, timeout=_TIMEOUT_SECONDS):
        """The future's result is None after any failure. A call that timed out may still land."""
        answer = Future(self._clock)

        def reply(result):
            self._send(address, source, answer.finish, result)

        def arrive(_):
            process = self.processes.get(address)
            if not (process and process.alive):
                reply(None)
            elif (wait := process.frozen_until - self._clock.now) > 0:
                self._clock.after(wait, arrive)
            elif type(result := getattr(process, method)(*arguments)) is GeneratorType:
                process.spawn(result).callbacks.append(reply)
            else:
                reply(result)

        self._send(source, address, arrive, None)
        self._clock.after(timeout, answer.finish)
        return answer

    def _send(self, source, address, callback, value):
        random, trouble = self._random, self.trouble
        if (source, address) in self.cut:
            return
        luck, seconds = random(), 0.001 + 0.03 * random() ** 3
        if luck < trouble:
            self._counts["lost messages"] += 1
            return
        if luck < 2 * trouble:
            self._counts["delayed messages"] += 1
            seconds = 1.5 * random() ** 2
        elif luck < 4 * trouble:
            self._counts["repeated messages"] += 1
            self._clock.after(1.5 * random() ** 2, callback, value)
        self._clock.after(seconds, callback, value)
