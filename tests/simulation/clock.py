"""Simulated time. A task is a generator, which yields seconds, a Future or a Lock to wait for."""

from collections import deque
from heapq import heappop, heappush
from itertools import count


class Process:
    """Its tasks stand still while it is frozen, and never run again once it has crashed."""

    def __init__(self, world, address):
        self.world, self.clock, self.address = world, world.clock, address
        self.alive, self.frozen_until, self.steps = True, 0.0, 0

    def spawn(self, steps):
        task = Task(self, steps)
        self.clock.ready.append((task.resume, None))
        return task


class Future:
    __slots__ = ("callbacks", "clock", "done", "result")

    def __init__(self, clock):
        self.clock, self.done, self.result, self.callbacks = clock, False, None, []

    def finish(self, result=None):
        if not self.done:
            self.done, self.result = True, result
            for callback in self.callbacks:
                self.clock.ready.append((callback, result))


class Lock:
    """A task that takes it keeps it until it ends."""

    def __init__(self):
        self.queue = deque()  # The holder first.


class Task(Future):
    __slots__ = ("lock", "process", "steps")

    def __init__(self, process, steps):
        Future.__init__(self, process.clock)
        self.process, self.steps, self.lock = process, steps, None

    def resume(self, value):
        process, clock = self.process, self.clock
        if self.done or not process.alive:
            return
        if process.frozen_until > clock.now:
            clock.after(process.frozen_until - clock.now, self.resume, value)
            return
        process.steps += 1
        try:
            awaited = self.steps.send(value)
        except StopIteration as stop:
            self.end(stop.value)
            return
        if type(awaited) is float:
            clock.after(awaited, self.resume)
        elif type(awaited) is Lock:
            self.lock = awaited
            awaited.queue.append(self)
            if len(awaited.queue) == 1:
                clock.ready.append((self.resume, None))
        elif awaited.done:
            clock.ready.append((self.resume, awaited.result))
        else:
            awaited.callbacks.append(self.resume)

    def end(self, result=None):
        """Also cancels."""
        if self.lock and not self.done:
            queue = self.lock.queue
            if queue[0] is self and len(queue) > 1:
                self.clock.ready.append((queue[1].resume, None))
            queue.remove(self)
        self.finish(result)


class Clock:
    def __init__(self):
        self.now, self.ready = 0.0, deque()
        self._timers, self._order = [], count()

    def after(self, seconds, callback, value=None):
        heappush(self._timers, (self.now + seconds, next(self._order), callback, value))

    def run(self, task, referee):
        """Until the task ends. The referee looks after each step that changed what it checks."""
        ready, timers = self.ready, self._timers
        while not task.done:
            if ready:
                callback, value = ready.popleft()
            else:
                self.now, _, callback, value = heappop(timers)
            callback(value)
            if referee.is_due:
                referee.audit()
