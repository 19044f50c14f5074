"""Photons on the CUDA back end, against the CPU's."""

from test_parity import assert_parity, setup

from decks import Grid, scattered, species, thermal


def test_paths_and_energy():
    light = species("light", scattered(3, 1e20), thermal(0.1), kind="photon")
    assert_parity(setup(Grid((12, 10)), 4, 1), light)
