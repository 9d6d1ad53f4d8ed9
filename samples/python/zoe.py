"""A binding of Zoetrope for Python, in ctypes alone. Copy it, and add what you need.

It loads the library that ZOE_LIBRARY names, or else libzoe from the loader's path.
"""

import ctypes
import functools
import os
from ctypes import POINTER, c_char_p, c_double, c_int64, c_size_t, c_uint16, c_uint32, c_uint64

WAIT_NONE, WAIT_PACING, WAIT_GPU, WAIT_WORK = range(4)
DEBUG, INFO, WARNING, ERROR = range(4)


def _get_string_fields(*names):
    """The members of a struct for each string: a pointer and a length."""
    return [field for name in names for field in ((name, c_char_p), (name + "_length", c_size_t))]


class SiteDesc(ctypes.Structure):
    _fields_ = _get_string_fields("name", "function", "file") + [
        ("line", c_uint32),
        ("color", c_uint32),
        ("wait", c_uint32),
    ]


class TrackDesc(ctypes.Structure):
    _fields_ = _get_string_fields("name", "api", "device") + [("ordinal", c_uint32)]


class Submit(ctypes.Structure):
    _fields_ = [("id", c_uint64), ("frame", c_uint64), ("time_ns", c_int64), ("thread", c_uint64)]


class Span(ctypes.Structure):
    _fields_ = [
        ("begin", c_uint64),
        ("end", c_uint64),
        ("submit", POINTER(Submit)),
        ("site", c_uint32),
        ("depth", c_uint16),
        ("flags", c_uint16),
        ("bytes", c_uint64),
    ] + _get_string_fields("text")


# PyDLL keeps the interpreter's lock during a call, so no thread switch happens inside a zone's
# begin or end.
library = ctypes.PyDLL(os.environ.get("ZOE_LIBRARY", "libzoe.so.0"))

_TEXT = (c_char_p, c_size_t)
for _name, (_result, *_arguments) in {
    "site_create": (c_uint32, POINTER(SiteDesc)),
    "begin": (None, c_uint32),
    "end": (None,),
    "zone_text": (None, *_TEXT),
    "frame_mark": (None, c_uint32),
    "plot_create": (c_uint32, *_TEXT, *_TEXT),
    "plot_double": (None, c_uint32, c_double),
    "message": (None, c_uint32, *_TEXT),
    "thread_name": (None, *_TEXT),
    "now_ns": (c_int64,),
    "gpu_clock_create": (c_uint32, c_double, c_uint32),
    "gpu_clock_destroy": (None, c_uint32),
    "gpu_clock_pair": (None, c_uint32, c_uint64, c_int64, c_int64),
    "gpu_track_create": (c_uint32, POINTER(TrackDesc)),
    "gpu_submit_begin": (ctypes.c_bool, POINTER(Submit)),
    "gpu_submit_end": (None, POINTER(Submit)),
    "gpu_spans": (None, c_uint32, c_uint32, POINTER(Span), c_size_t, c_int64),
}.items():
    _function = getattr(library, "zoe_" + _name)
    _function.restype, _function.argtypes = _result, _arguments


def _encode_text(string):
    data = string.encode(errors="replace")
    return data, len(data)


@functools.lru_cache(maxsize=4096)
def site(name, function="", file="", line=0, color=0, wait=WAIT_NONE):
    """The handle of a zone's name, source location and style."""
    desc = SiteDesc(*_encode_text(name), *_encode_text(function), *_encode_text(file), line, color, wait)
    return library.zoe_site_create(desc)


class Zone:
    """A context manager that times its block: `with zoe.Zone("update"):`."""

    def __init__(self, name, **style):
        self._site = site(name, **style)

    def __enter__(self):
        library.zoe_begin(self._site)

    def __exit__(self, *exception):
        library.zoe_end()


def profiled(function):
    """A decorator that times each call of a function that is not a generator or a coroutine."""
    code = function.__code__
    name = function.__qualname__
    zone = Zone(name, function=name, file=code.co_filename, line=code.co_firstlineno)

    @functools.wraps(function)
    def wrapper(*arguments, **keywords):
        with zone:
            return function(*arguments, **keywords)

    return wrapper


def text(string):
    """Attaches a text to the innermost zone."""
    library.zoe_zone_text(*_encode_text(string))


def frame():
    """Ends this frame and begins the next."""
    library.zoe_frame_mark(0)


def plot(name, value, unit=""):
    library.zoe_plot_double(library.zoe_plot_create(*_encode_text(name), *_encode_text(unit)), value)


def message(string, level=INFO):
    library.zoe_message(level, *_encode_text(string))


def thread_name(name):
    library.zoe_thread_name(*_encode_text(name))
