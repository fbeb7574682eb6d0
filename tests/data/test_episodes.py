import numpy as np

from climgui.data.episodes import Episodes

# A gap lies between 30 and 50.
START = np.array([0, 10, 20, 50, 60])
EPISODES = Episodes(START, START + 10, np.array([0, 0, 1, 1, 0]), ("a", "b"), "noleap")


def test_no_spell_or_transition_crosses_a_gap():
    spells = EPISODES.spells()
    assert np.column_stack([spells.start, spells.end]).tolist() == [[0, 20], [20, 30], [50, 60], [60, 70]]
    assert EPISODES.transitions().tolist() == [[1, 1], [1, 0]]


def test_times_outside_every_episode_have_no_cluster():
    assert EPISODES.label_at(np.array([-1, 0, 29, 30, 69, 70])).tolist() == [-1, 0, 1, -1, 0, -1]
