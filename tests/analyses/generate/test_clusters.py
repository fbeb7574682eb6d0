import numpy as np
import pytest
import xarray as xr
from pytest import approx
from scipy.stats import wasserstein_distance

import climgui
from climgui.core.durations import DAY, HOUR
from climgui.core.errors import ClimguiError
from climgui.data.episodes import Episodes
from tests.analyses.generate.made_records import clusters, mean_run, saved, sea, station, table


def sea_states(hours=72, skipped=0):
    """Chunks that are 0 icy, 1 moderate or 2 rough."""
    data, steps = sea().isel(time=slice(skipped, None)), hours // 3
    chunks = data.coarsen(time=steps, boundary="trim").mean()
    label = np.where(chunks["ice"] > 0.5, 0, 1 + (chunks["hs"] > 2))
    return clusters(data["time"].to_numpy()[::steps][: len(label)], hours * HOUR, label)


@pytest.mark.parametrize("chunks", [(72, 0), (72, 1), (12, 0)], ids=["days", "offset", "half days"])
def test_one_cluster_gives_its_distribution(sea_file, chunks):
    states, real = sea_states(*chunks), sea()
    episodes = Episodes.of(states.data)
    result = climgui.generate(sea_file, years=15, regimes=states, regime=2)
    made, own = table(result.data), real["hs"].to_numpy()[episodes.label_at(real["time"].to_numpy()) == 2]
    assert (episodes.label_at(made.source_time.to_numpy()) == 2).all()
    assert np.array_equal(made.source_time % DAY, made.index.hour * HOUR)
    distance, generic = wasserstein_distance(made.hs, own), wasserstein_distance(real["hs"], own)
    assert distance < generic / 10
    assert float(result.data["synthetic_distance"][0]) == approx(distance, abs=0.01)
    assert float(result.data["generic_distance"][0]) == approx(generic, rel=0.1)
    labels = [mark.label for mark in climgui.views(result)["density"].marks]
    assert {"Real cluster", "Cluster synthetic", "Generic synthetic"} <= set(labels)


def test_a_seasonal_cluster_gives_only_its_season(sea_file):
    result = climgui.generate(sea_file, years=3, regimes=sea_states(), regime=0)
    assert {2, 3} <= set(table(result.data).index.month) <= {12, 1, 2, 3, 4, 5}
    assert any("each generated year has the dates of one of its" in note for note in result.notes)


def test_switching_keeps_seasonal_shares_and_durations(sea_file):
    states, real = sea_states(), table(sea())
    real["cluster"] = Episodes.of(states.data).label_at(sea()["time"].to_numpy())
    made = table(climgui.generate(sea_file, years=150, regimes=states).data)
    for cluster in range(3):
        ours, theirs = made.source_cluster == cluster, real.cluster == cluster
        assert mean_run(ours) == approx(mean_run(theirs), rel=0.08)
        shares = [each.groupby(each.index.month).mean().to_numpy() for each in (ours, theirs)]
        assert shares[0] == approx(shares[1], abs=0.07)


def test_whole_winters_as_clusters_give_winters_of_one_cluster_each(station_file):
    starts = np.array([f"{year}-12-01" for year in range(1971, 2009)], "datetime64[s]").astype(int)
    winters = clusters(starts, 90 * DAY, np.arange(38) % 3)
    made = table(climgui.generate(station_file, years=30, regimes=winters).data)
    assert set(made.index.month) == {12, 1, 2}
    each = made.source_cluster.groupby(made.index.year - (made.index.month < 12))
    assert (each.nunique() == 1).all()
    assert set(each.first()) == {0, 1, 2}


def test_sites_with_their_own_dates_are_pooled_or_chosen(tmp_path):
    data = station(4)
    data = xr.concat([data, data + 100], xr.Variable("site", ["north", "south"]))[["tmax"]].transpose("time", "site")
    starts = data["time"].to_numpy()[::10]
    label = np.arange(len(starts)) % 2
    both = clusters(
        np.tile(starts, 2), 10 * DAY, np.append(label, 1 - label), np.repeat(data["site"].values, len(starts))
    )
    path, first = saved(data, tmp_path), int(starts[0])
    south = table(climgui.generate(path, years=3, site="south", regimes=both, regime=1).data)
    assert set((south.source_time - first) // (10 * DAY) % 2) == {0}
    result = climgui.generate(path, years=20, regimes=both, regime=1).data
    assert result.attrs["record_years"] == approx(2, abs=0.05)  # half of four years, however many sites have them
    pooled = table(result)
    assert np.array_equal((pooled.source_time - first) // (10 * DAY) % 2, 1 - pooled.source_member)
    assert set(pooled.source_member) == {0, 1}


def test_clusters_that_cannot_serve_are_refused_with_the_numbers(station_file):
    start = int(station()["time"][0])
    few = clusters([start, start + 12 * DAY], 12 * DAY, [0, 1])
    elsewhere = clusters([start, start], 400 * DAY, [0, 0], np.array(["a", "b"]))
    for options, words in [
        ({"regimes": few, "regime": 1}, "1 made: only 12 of the record's 14,610 complete days.*needs 30"),
        ({"regimes": few, "regime": 2}, "has 2 clusters. Choose from 0 to 1"),
        ({"regimes": clusters([-(10**9)], DAY, [0])}, "cover none of the record"),
        ({"regimes": elsewhere}, r"2 members or sites \(a; b\)"),
        ({"regime": 0}, "no clusters are given"),
    ]:
        with pytest.raises(ClimguiError, match=words):
            climgui.generate(station_file, **options)


def test_clusters_keep_their_site_in_their_own_record_and_a_note_says_so_in_another(tmp_path):
    one = station(3)[["tmax", "tmin"]]
    data = xr.concat([one, one + 100], xr.Variable("site", ["north", "south"])).transpose("time", "site")
    regimes = climgui.regimes(saved(data, tmp_path), site="south", clusters=2, runs=2)

    def run(record, name, **options):
        result = climgui.generate(saved(record, tmp_path, name), regimes=regimes, years=2, **options)
        return result["tmax"], [note for note in result.notes if "another record" in note]

    moved, notes = run(data, "moved.nc")
    assert ("site" in moved.dims, float(moved.min()) > 50, notes) == (False, True, [])
    other, notes = run(data + 1, "other.nc")
    assert other.sizes["site"] == 2
    assert len(notes) == 1
    assert "all 2 sites" in notes[0]
    assert run(data + 1, "other.nc", site="north")[1] == run(one, "one.nc")[1] == []
    members = (data + 1).rename(site="member")
    assert "all 2 members" in run(members, "members.nc")[1][0]


def test_the_step_into_a_cluster_is_not_copied_into_its_series():
    data = sea(4)[["hs"]]
    starts = data["time"].to_numpy()[::80]
    label = np.arange(len(starts)) % 2
    inside = np.repeat(label, 80)[: data.sizes["time"]] == 1
    slow = 0.5 + 0.05 * np.sin(np.arange(len(inside)) / 60)
    data["ice"] = "time", np.where(inside, slow, 0.97), {"units": "1"}
    made = climgui.generate(data, years=5, regimes=clusters(starts, 10 * DAY, label), regime=1)
    assert np.abs(np.diff(made["ice"][0])).max() <= 1.5 * np.abs(np.diff(slow)).max()
