"""Frames show each thing in its cell, and small pictures are the sum of their stamps."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

from counterplay.core.cooperative.maze_maker import DOORS
from counterplay.core.design.layouts import read_layout
from counterplay.envs import tiles
from counterplay.envs.canvas import BLUE, INK, ORANGE
from counterplay.envs.cooperative.maze_pictures import rooms
from counterplay.envs.design import pictures

TRIED, LAVA, GOAL = "#7c3aed", "#f0592b", "#38a169"


def coloured(pixels, colour):
    return (pixels == list(bytes.fromhex(colour[1:]))).all(axis=-1)


def cells_with(board, colour):
    found = np.argwhere(coloured(board.pixels(), colour)) // board.side
    return set(map(tuple, found.tolist()))


@pytest.mark.parametrize("action", range(len(DOORS)))
def test_a_room_has_a_wall_at_each_shut_door(action):
    board = rooms(np.full((1, 1), action), [], [(0, 0)])
    ink, middle, edge = coloured(board.pixels(), INK), board.side // 2, board.side // 16
    sides = ink[edge, middle], ink[middle, -1 - edge], ink[-1 - edge, middle], ink[middle, edge]
    assert [side for side, is_shut in enumerate(sides) if not is_shut] == list(DOORS[action])


def test_the_cart_its_path_and_the_try_are_in_their_cells():
    board = rooms(np.full((3, 4), -1), [], [(2, 0), (1, 0), (1, 1), (1, 2)], (1, 1, 1))
    assert cells_with(board, ORANGE) == {(1, 2)}
    assert cells_with(board, BLUE) == {(2, 0), (1, 0), (1, 1), (1, 2)}
    assert cells_with(board, TRIED) == {(1, 1)}
    assert np.argwhere(coloured(board.pixels(), TRIED))[:, 1].min() > 1.5 * board.side


def test_each_value_of_a_prize_has_its_own_picture():
    boards = [rooms(np.full((1, 2), -1), [(0, 1, v)], [(0, 0)]) for v in (1, 2, -1, 0.125, None)]
    assert len({board.pixels().tobytes() for board in boards}) == len(boards)


def test_the_game_shows_what_the_follower_tried():
    frames = set()
    for move in 2, 3:  # both doors are shut
        game = pettingzoo.make(
            "parallel", "counterplay/MazeMaker-v0", slip=0, render_mode="rgb_array"
        )
        game.reset(seed=0)
        game.step({"leader": 0, "follower": move})
        frames.add(game.render().tobytes())
    assert len(frames) == 2


def test_a_wall_shows_what_it_covers():
    walls = np.array([[0, 1, 1], [0, 0, 0]], bool)
    board = pictures.board(read_layout(["SG.", ".LG"]), walls, [[0, 3]] * 501)
    assert cells_with(board, GOAL) == {(0, 1), (1, 2)}
    assert cells_with(board, LAVA) == {(1, 1)}
    assert cells_with(board, INK) >= {(0, 1), (0, 2)}
    assert cells_with(board, BLUE) == {(0, 0), (1, 0)}


@pytest.mark.parametrize("layout", [["SG"], ["S" + "." * 400 + "G"], ["S..", "..G", "..."]])
def test_frames_have_even_sides(layout):
    env = gym.make("counterplay/LavaMaze-v0", layout=layout, render_mode="rgb_array")
    env.reset(seed=0)
    height, width, channels = env.render().shape
    assert (height % 2, width % 2, channels) == (0, 0, 3)


def test_small_pictures_of_a_batch():
    stamps = np.stack([tiles.stamp("#c80000", "#... .... .... ..##"), np.full((4, 4, 3), 100)])
    planes = np.random.default_rng(0).integers(2, size=(5, 2, 3, 11)).astype(np.float32)
    expected = sum(np.kron(planes[:, n, ..., None], stamps[n]) for n in range(2)).clip(0, 255)
    shown = tiles.small_picture(planes, stamps.astype(np.float32))
    assert shown.shape[1:] == tiles.small_shape(3, 11) == (36, 44, 3)
    assert (shown[:, 12:24] == expected).all()
    assert shown.sum() == expected.sum()
