"""A game loop in Python. From a build:

    ZOE_LIBRARY=build/lib/libzoe.so build/bin/zoe record -o life.zoe -- python3 samples/python/frames.py
"""

import collections
import random
import time

import zoe


@zoe.profiled
def count_neighbours(cells):
    offsets = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]
    return collections.Counter((x + dx, y + dy) for x, y in cells for dx, dy in offsets)


@zoe.profiled
def step(cells):
    neighbours = count_neighbours(cells)
    return {cell for cell, n in neighbours.items() if n == 3 or (n == 2 and cell in cells)}


def main():
    cells = set()
    for number in range(120):
        if number % 50 == 0:
            with zoe.Zone("sow"):
                cells |= {(random.randrange(60), random.randrange(60)) for _ in range(1500)}
                zoe.message(f"sowed in frame {number}")
        cells = step(cells)
        zoe.plot("cells", len(cells))
        with zoe.Zone("limiter", wait=zoe.WAIT_PACING):
            time.sleep(0.002)
        zoe.frame()


if __name__ == "__main__":
    main()
