"""Records a GPU track without macros. Each string is overwritten and freed after its call."""

import contextlib
import ctypes

import zoe
from zoe import library

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.free.argtypes = [ctypes.c_void_p]

PERIOD_NS = 10
OFFSET_TICKS = 123456789


@contextlib.contextmanager
def make_temporary_string(string):
    """Yields a pointer and a length. No NUL follows the text."""
    data = string.encode()
    memory = libc.malloc(len(data) + 8)
    ctypes.memmove(memory, data + b"!" * 8, len(data) + 8)
    yield ctypes.cast(memory, ctypes.c_char_p), len(data)
    ctypes.memset(memory, ord("?"), len(data))
    libc.free(memory)


def create_site(name):
    with make_temporary_string(name) as text:
        return library.zoe_site_create(zoe.SiteDesc(*text))


def convert_to_ticks(time_ns):
    return time_ns // PERIOD_NS + OFFSET_TICKS


with (
    make_temporary_string("cola número 1") as name,
    make_temporary_string("WebGPU") as api,
    make_temporary_string("toy") as device,
):
    track = library.zoe_gpu_track_create(zoe.TrackDesc(*name, *api, *device))
clock = library.zoe_gpu_clock_create(PERIOD_NS, 64)

for frame in range(20):
    submit = zoe.Submit()
    with contextlib.suppress(KeyError), zoe.Zone("submit"):
        assert library.zoe_gpu_submit_begin(submit)
        raise KeyError
    while (now_ns := library.zoe_now_ns()) < submit.time_ns + 1_000_000:
        pass
    library.zoe_gpu_clock_pair(clock, convert_to_ticks(now_ns), now_ns - PERIOD_NS, now_ns + PERIOD_NS)
    begin = convert_to_ticks(submit.time_ns + 100_000)
    with make_temporary_string(f"frame {frame}") as text:
        spans = (zoe.Span * 2)(
            (begin, begin + 50_000, ctypes.pointer(submit), create_site("scene"), 0, 0, 0, *text),
            (begin + 100, begin + 20_100, ctypes.pointer(submit), create_site("shadows"), 1),
        )
        library.zoe_gpu_spans(track, clock, spans, 2, now_ns)
    library.zoe_gpu_submit_end(submit)
    zoe.frame()
library.zoe_gpu_clock_destroy(clock)
