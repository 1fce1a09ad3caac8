"""An executor that wakes up for less."""

import time
from contextlib import suppress
from typing import Any

from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.impl.implementation_singleton import rclpy_implementation as _rclpy

EVENT_PERIOD = 2.0
"""Seconds between looks at what is not waited for: QoS events, which only log warnings."""


class LeanExecutor(SingleThreadedExecutor):
    """`run_next` calls subscriptions and timers directly, and leaves all that is rarer to rclpy.

    rclpy wraps each callback in a task, a coroutine and a context per entity, which costs half as
    much as localizing a chunk. So callbacks must be plain functions, of the message or of nothing,
    and only a timer or a service may destroy a subscription.
    """

    _events_due = 0.0

    def run_next(self, timeout: float | None = None) -> bool:
        """Wait for work or for `wake`, and do all that is ready. False if the time ran out."""
        subscriptions: list[Any] = []
        timers: list[Any] = []
        clients: list[Any] = []
        services: list[Any] = []
        for node in self.get_nodes():
            subscriptions += filter(self.can_execute, node.subscriptions)
            timers += node.timers
            clients += node.clients
            services += node.services
        waiting = self._wait(subscriptions, timers, clients, services, timeout)

        worked = False
        for index, subscription in enumerate(subscriptions):
            if waiting.is_ready("subscription", index):
                worked = True
                if taken := subscription.handle.take_message(
                    subscription.msg_type, subscription.raw
                ):
                    subscription.callback(taken[0])
        for index, timer in enumerate(timers):
            if waiting.is_ready("timer", index) and timer.handle.is_timer_ready():
                worked = True
                timer.handle.call_timer()
                timer.callback()
        rare = any(map(waiting.get_ready_entities, ("guard_condition", "client", "service")))
        if rare or time.monotonic() > self._events_due:
            self._events_due = time.monotonic() + EVENT_PERIOD
            self._run_rclpy_pass()
        return worked or rare

    def _wait(
        self,
        subscriptions: list[Any],
        timers: list[Any],
        clients: list[Any],
        services: list[Any],
        timeout: float | None,
    ) -> Any:
        context: Any = self.context.handle
        guard: Any = self._guard
        waiting: Any = _rclpy.WaitSet(
            len(subscriptions), 1, len(timers), len(clients), len(services), 0, context
        )
        for add, entities in (
            (waiting.add_subscription, subscriptions),
            (waiting.add_guard_condition, [guard]),
            (waiting.add_timer, timers),
            (waiting.add_client, clients),
            (waiting.add_service, services),
        ):
            for entity in entities:
                add(entity.handle)
        waiting.wait(-1 if timeout is None else round(timeout * 1e9))
        return waiting

    def _run_rclpy_pass(self) -> None:
        with suppress(TimeoutException):
            while True:
                task, _, _ = self.wait_for_ready_callbacks(timeout_sec=0)
                task()
                task.result()  # Raises what the callback raised.
