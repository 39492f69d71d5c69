"""Key names, as pyautogui spells them, and the X key symbols that RFB carries."""

import string

UNICODE_BASE = 0x0100_0000

# The first name of each symbol is the one that pages show.
_NAMES = {
    0x0020: "space",
    0xFE03: "altgr",
    0xFF08: "backspace",
    0xFF09: "tab",
    0xFF0D: "enter return",
    0xFF13: "pause",
    0xFF14: "scrolllock",
    0xFF1B: "esc escape",
    0xFF50: "home",
    0xFF51: "left",
    0xFF52: "up",
    0xFF53: "right",
    0xFF54: "down",
    0xFF55: "pageup pgup",
    0xFF56: "pagedown pgdn",
    0xFF57: "end",
    0xFF61: "printscreen print prtsc prtscr prntscrn",
    0xFF63: "insert",
    0xFF67: "menu apps",
    0xFF7F: "numlock",
    0xFFAA: "multiply",
    0xFFAB: "add",
    0xFFAD: "subtract",
    0xFFAE: "decimal",
    0xFFAF: "divide",
    0xFFE1: "shift shiftleft",
    0xFFE2: "shiftright",
    0xFFE3: "ctrl ctrlleft control",
    0xFFE4: "ctrlright",
    0xFFE5: "capslock",
    0xFFE9: "alt altleft option",
    0xFFEA: "altright",
    0xFFEB: "super win winleft command",
    0xFFEC: "winright",
    0xFFFF: "delete del",
    0x1008FF11: "volumedown",
    0x1008FF12: "volumemute",
    0x1008FF13: "volumeup",
    0x1008FF14: "playpause",
    **{0xFFB0 + digit: f"num{digit}" for digit in range(10)},
    **{0xFFBD + number: f"f{number}" for number in range(1, 25)},
}
KEYSYMS = {name: keysym for keysym, names in _NAMES.items() for name in names.split()}
_CONTROL_CHARACTERS = {"\n": "enter", "\r": "enter", "\t": "tab", "\b": "backspace"}
SHIFT, CAPS_LOCK = KEYSYMS["shift"], KEYSYMS["capslock"]
_SHIFTS = {SHIFT, KEYSYMS["shiftright"]}
_SHORTCUT_KEYS = {KEYSYMS[it] for it in ("ctrl", "ctrlright", "alt", "altright", "win", "winright")}
_CAPITALS = set(string.ascii_uppercase)
_SHIFTED = str.maketrans(
    string.ascii_lowercase + "`1234567890-=[]\\;',./",
    string.ascii_uppercase + '~!@#$%^&*()_+{}|:"<>?',
)


def keysym(key: str) -> int:
    """The symbol for one character or a key's name. Raises ValueError for anything else."""
    if name := _CONTROL_CHARACTERS.get(key) or (len(key) != 1 and key.lower()):
        if name in KEYSYMS:
            return KEYSYMS[name]
    elif key:
        code = ord(key)
        if 0x20 <= code < 0x7F or 0xA0 <= code <= 0xFF:
            return code
        if code > 0xFF and not 0xD800 <= code <= 0xDFFF:
            return UNICODE_BASE + code
    raise ValueError(f"{key!r} is not a key; use one character or a name such as 'enter' or 'f2'")


def pressed_symbol(key: str, held: set[int], has_caps_lock: bool) -> int:
    """What a US keyboard sends for the key.

    The server makes the symbol come out whatever it takes: for Shift and "s" it would let go of
    Shift, and for an "S" without Shift it would turn Caps Lock on.
    """
    if key in _CAPITALS and held & _SHORTCUT_KEYS:
        key = key.lower()
    if held & _SHIFTS and len(key) == 1:
        key = key.translate(_SHIFTED)
    return keysym(_with_caps_lock(key) if has_caps_lock else key)


def lacks_shift(key: str, held: set[int]) -> bool:
    """Whether it is a capital letter to be typed. In a shortcut, case means nothing."""
    return key in _CAPITALS and not held & (_SHIFTS | _SHORTCUT_KEYS)


def symbols_of_key(key: str) -> set[int]:
    """All that `pressed_symbol` may have given."""
    return {
        pressed_symbol(key, held, has_caps_lock)
        for held in (set(), _SHIFTS)
        for has_caps_lock in (False, True)
    }


def _with_caps_lock(key: str) -> str:
    """Shift undoes it, and only a US keyboard's capitals are typed with Shift."""
    changed = key.swapcase() if key.isascii() else key.upper()
    return changed if len(changed) == 1 else key


def is_on_the_keyboard(symbol: int) -> bool:
    is_function_key = 0xFF00 <= symbol <= 0xFFFF and not KEYSYMS["f12"] < symbol < SHIFT
    return symbol <= ord("~") or is_function_key


def needs_shift(key: str) -> bool:
    return keysym(key) in _SHIFTED.values()


def key_name(symbol: int) -> str:
    if symbol in _NAMES:
        return _NAMES[symbol].split()[0]
    code = symbol if symbol <= 0xFF else symbol - UNICODE_BASE
    if 0 <= code <= 0x10FFFF and chr(code).isprintable():
        return chr(code)
    return f"key {symbol:#x}"
