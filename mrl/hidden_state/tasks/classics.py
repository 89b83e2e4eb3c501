"""The named mazes, and the figures that others have published for them.

The twelve classics are benchmarks from the literature on perceptual aliasing, which plays them
with eight moves. Their layouts and the published figures are those collected in the repository
RomainOr/Reasoning-with-ALCS, which takes the optima from Zatuchna and Bagnall (2009,
doi 10.1177/1059712308099230).
"""

from typing import NamedTuple

# Our copy of the paper lacks its Figure 3. This reconstruction of McCallum's maze fits its text.
PAPER = """
    #########
    #S.....S#
    #.##.##.#
    #.##G##.#
    #.##.##.#
    #S.....S#
    #########
"""

CLASSICS = {
    "Woods100": """
        #########
        #...G...#
        #########
    """,
    "Woods101": """
        #######
        #.....#
        #.#.#.#
        #.#G#.#
        #######
    """,
    "Woods101.5": """
        #######
        #.#G#.#
        #.#.#.#
        ##.#.##
        #.#.#.#
        #######
        #.#.#.#
        ##.#.##
        #.#.#.#
        #.#G#.#
        #######
    """,
    "Woods102": """
        #######
        #.#G#.#
        #.#.#.#
        #.....#
        #.#.#.#
        #######
        #.#.#.#
        #.....#
        #.#.#.#
        #.#G#.#
        #######
    """,
    "Maze7": """
        #####
        #...#
        #.#.#
        #.#.#
        #.#.#
        #G###
        #####
    """,
    "Maze10": """
        #########
        #.......#
        #.#.#.#.#
        #.#.#.#.#
        #.#G#.#.#
        #########
    """,
    "MazeF4": """
        #######
        #....G#
        #.#####
        #....##
        #.#####
        #######
    """,
    "Littman57": """
        #############
        #...........#
        ###.#.#.#G###
        #############
    """,
    "Littman89": """
        #########
        ##.....##
        #..#.#..#
        ##.#.#.##
        #..#.#.G#
        ##.....##
        #########
    """,
    "MiyazakiA": """
        ########
        #..#.###
        #......#
        ##...#G#
        #......#
        #..#...#
        #......#
        ########
    """,
    "MiyazakiB": """
        ########
        #..#.###
        #....###
        ##...#G#
        #......#
        #..#...#
        #......#
        ########
    """,
    "Cassandra4x4": """
        ######
        #....#
        #....#
        #....#
        #...G#
        ######
    """,
}

# Each name's layout and its number of neighbours.
NAMED_MAZES = {
    "paper": (PAPER, 4),
    "cheese": (CLASSICS["Woods101"], 4),
    **{name: (layout, 8) for name, layout in CLASSICS.items()},
}


class Published(NamedTuple):
    """Mean steps reported by others, not rerun here. Their learners may walk into walls."""

    optimum: float
    bacs: float


PUBLISHED = {
    "Woods100": Published(2.33, 2.34),
    "Woods101": Published(2.9, 3.02),
    "Woods101.5": Published(3.1, 3.20),
    "Woods102": Published(3.31, 3.85),
    "Maze7": Published(4.33, 4.32),
    "Maze10": Published(5.17, 8.17),
    "MazeF4": Published(4.5, 4.49),
    "Littman57": Published(3.71, 4.79),
    "Littman89": Published(3.77, 4.29),
    "MiyazakiA": Published(3.05, 3.51),
    "MiyazakiB": Published(3.33, 3.90),
    "Cassandra4x4": Published(2.27, 2.81),
}
