from sessions import timeline
from vm_gateway.events import Button, Key
from vm_gateway.keys import keysym


def keys(t, *names):
    down = [Key(t=t, keysym=keysym(name), down=True) for name in names]
    return down + [each.model_copy(update={"down": False}) for each in reversed(down)]


def press(t, start, end=None, button=1):
    places = {True: start, False: end or start}
    return [Button(t=t, button=button, down=down, x=x, y=y) for down, (x, y) in places.items()]


def test_raw_input_is_grouped_into_actions():
    raw = [
        *press(1, (10, 10)),
        *press(1.2, (11, 10)),
        *press(2, (10, 10), (90, 10)),
        *press(3, (5, 5), button=5),
        *press(3.1, (5, 5), button=5),
        *keys(4, "shift", "H"),
        *keys(4.2, " "),
        *keys(4.4, "ï"),
        *keys(9, "x"),
        *keys(9.1, "ctrlright", "s"),
        *keys(9.2, "enter"),
        *press(10, (7, 8), button=3),
    ]
    assert [(entry.t, entry.verb, entry.detail) for entry in timeline.group(raw)] == [
        (1, "Double-click", "10, 10"),
        (2, "Drag", "10, 10 to 90, 10"),
        (3, "Scroll down", "5, 5"),
        (4, "Type", "H ï"),
        (9, "Type", "x"),
        (9.1, "Press", "Ctrl+S"),
        (9.2, "Press", "Enter"),
        (10, "Right-click", "7, 8"),
    ]
