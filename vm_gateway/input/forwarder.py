"""The only path from a browser's or an agent's input to a desktop: check, log, then forward."""

from collections.abc import Callable

from humangap.protocol.keysyms import CAPS_LOCK
from vm_gateway.capture import events
from vm_gateway.capture.events import EventLog
from vm_gateway.input.spare_keys import SpareKeys
from vm_gateway.rfb.codec import ClipboardInput, Input, KeyInput, PointerInput


class InputForwarder:
    """The keyboard and pointer of whoever holds control, until time runs out or `release`."""

    def __init__(
        self,
        log: EventLog,
        has_time: Callable[[], bool],
        forward: Callable[[bytes], None],
        pointer: tuple[int, int],
        spare_keys: SpareKeys | None = None,
    ) -> None:
        self.spare_keys = spare_keys
        self.pointer = PointerInput(*pointer, buttons=0)
        self.has_caps_lock = False
        self._log = log
        self._has_time = has_time
        self._is_released = False
        self._forward = forward
        self.held_keys: set[int] = set()

    @property
    def is_open(self) -> bool:
        return not self._is_released and self._has_time()

    def feed(self, message: Input) -> None:
        if self.is_open:
            self._send(message)

    def release(self) -> None:
        """Release all keys and buttons, so that no key repeats and no modifier stays down."""
        self._is_released = True
        for keysym in sorted(self.held_keys):
            self._send(KeyInput(keysym, down=False))
        if self.pointer.buttons:
            self._send(PointerInput(self.pointer.x, self.pointer.y, buttons=0))

    def _send(self, message: Input) -> None:
        match message:
            case KeyInput(keysym, down):
                self._log.append(events.Key(keysym=keysym, down=down))
                if down and self.spare_keys:
                    self._forward(self.spare_keys.before_press(keysym, self.held_keys))
                if down and keysym == CAPS_LOCK and keysym not in self.held_keys:
                    self.has_caps_lock = not self.has_caps_lock
                (self.held_keys.add if down else self.held_keys.discard)(keysym)
            case ClipboardInput(text):
                self._log.append(events.Clipboard(text=text))
            case PointerInput(x, y, buttons):
                if (x, y) != (self.pointer.x, self.pointer.y):
                    self._log.append(events.Move(x=x, y=y))
                for bit in range(8):
                    if (buttons ^ self.pointer.buttons) >> bit & 1:
                        down = bool(buttons >> bit & 1)
                        self._log.append(events.Button(button=bit + 1, down=down, x=x, y=y))
                self.pointer = message
        self._forward(message.encode())
