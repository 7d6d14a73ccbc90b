"""Alerts that call out, to the webhooks and the MQTT broker that the settings name."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from edgewise.engine.backend import Backend
from edgewise.engine.index.outboxes import Outbox, forget_others
from edgewise_services.outputs.delivery import DeliveryThread, Receiver
from edgewise_services.outputs.messages import Messages
from edgewise_services.outputs.webhook import Webhook
from edgewise_services.runtime.settings import Settings


@contextmanager
def calling_out(backend: Backend, settings: Settings, console_url: str = "") -> Iterator[None]:
    messages = Messages(backend.search, settings.public_url or console_url)
    receivers: list[Receiver] = [Webhook(each, messages) for each in settings.webhooks]
    if settings.mqtt:
        from edgewise_services.outputs.mqtt import Broker

        receivers.append(Broker(settings.mqtt, messages, backend.catalogue))
    forget_others(backend.catalogue, {receiver.name for receiver in receivers})
    with ExitStack() as stack:
        for receiver in receivers:
            outbox = Outbox(backend.catalogue, receiver.kind, receiver.name)
            stack.callback(DeliveryThread(outbox, receiver, backend.is_my_turn).stop)
        yield
