"""Made by docs/make_reference.py from the declared options."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

import numpy as np
from cftime import datetime as CalendarDate

from climgui.analyses.adjust.result import AdjustResult
from climgui.analyses.analogues.result import AnalogueResult
from climgui.analyses.circulation.result import CirculationResult
from climgui.analyses.extract import ExtractResult
from climgui.analyses.generate.result import GenerateResult
from climgui.analyses.regimes.result import RegimeResult
from climgui.analyses.run import load as load
from climgui.analyses.scenarios.result import ScenarioResult
from climgui.analyses.statistics.result import StatisticsResult
from climgui.api import example as example
from climgui.api import pairwise_distances as pairwise_distances
from climgui.api.outputs import save as save
from climgui.api.outputs import save_figures as save_figures
from climgui.api.outputs import save_report as save_report
from climgui.api.outputs import summary as summary
from climgui.api.outputs import views as views
from climgui.api.repeat import rerun as rerun
from climgui.core.errors import ClimguiError as ClimguiError
from climgui.core.errors import DataWarning as DataWarning
from climgui.core.figure_style import FigureStyle as FigureStyle
from climgui.core.progress import Progress as Progress
from climgui.core.result import Result as Result
from climgui.core.study import Section as Section
from climgui.core.study import Study as Study
from climgui.core.views import Focus as Focus
from climgui.data.inputs import Data, FilePath
from climgui.data.inputs import Input as Input
from climgui.data.source import Source as Source

__version__: str

Duration: TypeAlias = str | timedelta | np.timedelta64
Date: TypeAlias = str | int | date | np.datetime64 | CalendarDate
Period: TypeAlias = Date | Sequence[Date | None] | slice

class ReadKeywords(TypedDict, total=False):
    time_units: str | None
    calendar: Literal["standard", "proleptic_gregorian", "noleap", "all_leap", "360_day", "julian"] | None
    units: str | Sequence[str] | Mapping[Any, Any]
    quantity: str | Sequence[str] | Mapping[Any, Any]
    interval: str | Sequence[str] | Mapping[Any, Any]
    direction: str | Sequence[str]
    time_column: str | float | Sequence[str | float]
    date_order: Literal["dmy", "mdy", "ymd"] | None
    century: int | None
    time_zone: str | None
    site_column: str | None
    position: str | Sequence[float] | None
    missing: str | float | Sequence[str | float] | Mapping[Any, Any]
    guess_missing: bool
    keep_flagged: bool
    factor: str | Sequence[str] | Mapping[Any, Any]
    keep_column: str | Sequence[str]
    header_row: int | None
    separator: str | None
    decimal: Literal["point", "comma"] | None
    encoding: str | None
    sheet: str | float | None
    files_are: Literal["auto", "record", "members", "sites"]
    wind_components: str | None

class DataKeywords(ReadKeywords, total=False):
    var: str | Sequence[str]
    point: str | Sequence[float] | None
    box: str | Sequence[float] | None
    site: str | float | Sequence[str | float]
    level: float | None
    member: str | float | Sequence[str | float]
    period: Period | None
    season: str | None
    derive: str | Sequence[str] | Mapping[Any, Any]
    rename: str | Sequence[str] | Mapping[Any, Any]
    box_mean: bool
    coarsen: int | None
    wind: bool
    deaccumulate: bool
    fill_gaps: Duration | None
    resample: Duration | None
    resample_by: Literal["auto", "mean", "sum", "min", "max"]
    resample_coverage: float | None
    interpolate: Duration | None
    skip_leap_day: bool
    anomaly: bool
    base_period: Period | None
    anomaly_smoothing: Duration | None
    detrend: bool
    past_only: bool
    convert: str | Sequence[str] | Mapping[Any, Any]

def open(*files: Data, **corrections: Unpack[ReadKeywords]) -> Source:
    """Open data as one source, which any analysis takes.

    Args:
        *files: Files or folders; or one xarray or pandas object, or one result that has series.
        **corrections: Read options, which correct what is assumed, as in `time_zone="Europe/Oslo"`.
    """

def extract(
    source: Data | Input,
    *,
    progress: Progress | None = None,
    with_: Data | Input | Sequence[Data | Input] = (),
    **options: Unpack[DataKeywords],
) -> ExtractResult:
    """Save the selection as .nc, .csv or .xlsx.

    Args:
        source: Files or folders, an open source, an xarray or pandas object, or a result that has series.
        progress: To follow or cancel the run, or to limit its cores.
        with_: Add the variables of another file, at the data's times and places.
        **options: The selection and the read options, which all analyses share.

    Returns:
        Each variable under its own name, on `([member,] time[, site or lat, lon or y, x])`.
    """

def scenarios(
    source: Data | Input,
    *,
    progress: Progress | None = None,
    with_: Data | Input | Sequence[Data | Input] = (),
    seed: int = 0,
    clusters: int | None = None,
    scenario_length: Duration | None = None,
    pin: str | Sequence[str] = (),
    choose_by: str = "fit",
    mode: Literal["typical", "regions", "cells", "space"] = "typical",
    pipeline: str | Sequence[str] = ("mean", "l2", "pca95", "fourier95", "haar95", "mlcc", "dtw"),
    reference: Literal["l2", "mlcc", "dtw", "kshape"] = "l2",
    window: Duration | None = "72h",
    scenarios_from: Literal["auto", "years", "members", "columns", "sites"] = "auto",
    var_weight: str | Sequence[str] | Mapping[Any, Any] = (),
    site_weight: str | Sequence[str] | Mapping[Any, Any] = (),
    z_normalise: bool = False,
    runs: int = 5,
    sweep: Literal["clusters", "reduction"] | Sequence[Literal["clusters", "reduction"]] = (),
    anomaly_map: Literal["auto", "all", "typical", "none"] = "auto",
    reference_scenario: str | None = None,
    scheduler: str | None = None,
    **options: Unpack[DataKeywords],
) -> ScenarioResult:
    """Choose a few years, seasons, weeks or days, with weights, that keep the distribution and its extremes.

    Args:
        source: Files or folders, an open source, an xarray or pandas object, or a result that has series.
        progress: To follow or cancel the run, or to limit its cores.
        with_: Add the variables of another file, at the data's times and places.
        seed: The same seed gives the same result.
        clusters: How many to choose. Left out: 15, or a third if few.
        scenario_length: Choose representative periods of this length, such as 1d or 7d. Left out: a season or year.
        pin: Scenarios that must be chosen: a label such as 1986/87; a rule such as coldest-fortnight, highest-mean
            or lowest-5d:FORMULA; or a condition such as 't2m < -5 and wind < 3', for the one in which it holds
            longest.
        choose_by: fit: keep the duration curve, the extremes and spells of both tails, the monthly means and the
            joint tails. duration-curve: keep only that. index: the medoids of the pipeline with the best index,
            which regions take by default. Or the medoids of a pipeline by name.
        mode: typical: choose typical scenarios. regions: cluster the cells. cells: rank the pipelines at every
            cell. space: set distances between places beside distances between scenarios.
        pipeline: The representations and distances to compare. Any share or level works, as in pca70 or
            haar-level3.
        reference: The distance that the pipelines should be faithful to.
        window: The largest shift in time that dtw and mlcc allow, or none for no limit.
        scenarios_from: years: each season or year of each member. members, columns, sites: each of these is a
            scenario.
        var_weight: The weight of one of several variables, as VAR=2. Others weigh 1.
        site_weight: The weight of one of several sites, such as its share of the load. Others weigh 1.
        z_normalise: Let the pipelines compare only shapes: each series gets mean 0 and variance 1.
        runs: Random starts of k-medoids for each pipeline.
        sweep: Also try other numbers of clusters, or a ladder of reductions.
        anomaly_map: Which scenarios' fields to read for the map. auto: all, or only the typical ones from a large
            file.
        reference_scenario: The label of the scenario to measure from. Left out: the first.
        scheduler: The address of a dask.distributed scheduler to send the cells to.
        **options: The selection and the read options, which all analyses share.

    Returns:
        The typical scenarios with their weights, how well they stand for all, and the ranking of the pipelines.

        Scores and shares have the units 1. In the mode typical:
            typical (cluster): The position of each chosen scenario. `typical_labels` gives their names.
            typical_weight (cluster): The share of the scenarios that each stands for.
            membership (scenario): The cluster of each.
            index, fidelity, within, consensus (pipeline): The scores. The highest index is the best.
            label (pipeline, scenario), medoid and weight (pipeline, cluster): Every pipeline's own clusters.
            full_statistic (curve, statistic), subset_statistic (curve, subset, statistic) and random_statistic
                (curve, draw, statistic): Mean, spread, quantiles and duration-curve error, in `curve_units`.
            full_figure (curve, figure), subset_error (curve, subset, figure) and random_error (curve, draw, figure):
                The peaks, spells and time in both tails, and signed errors in them, in `figure_units`. See `errors`.
            held_out_error (curve, split, figure), error_by_number (curve, number, figure): The same for a choice among
                half of the scenarios against the other half, and for other numbers of scenarios.
            trend (curve): The change of the mean in ten years, and trend_p its p-value.
            anomaly (scenario, space): The first variable's mean less that of all scenarios, in its units.
            Each variable of the data (scenario, step), in its own units, at the times `source_time`.
        The mode regions has `cell` for `scenario`, and the map `region`, but no statistics or anomaly.
        The mode cells has the scores as (pipeline, space), and the maps `best_pipeline` and `best_index`.
        The mode space has distance_a (distance, scenario) and distance_b (distance, cell) in `distance_units`,
        and b_nearer (distance), the share of pairs in which the other place is the nearer.
    """

def regimes(
    source: Data | Input,
    *,
    progress: Progress | None = None,
    with_: Data | Input | Sequence[Data | Input] = (),
    seed: int = 0,
    target: str | None = None,
    chunk: Duration = "auto",
    alpha: float = 0.1,
    clusters: int | None = None,
    method: Literal["model", "kmeans", "dbscan", "hdbscan"] = "model",
    cross_validate: bool = False,
    stride: Duration | None = None,
    max_gap: Duration = "auto",
    degree: int = 1,
    lag: Duration | Sequence[Duration] = (),
    neighbours: int = 0,
    prune: bool = True,
    screen: int | None = None,
    features: Literal["full", "coefficients"] = "full",
    runs: int = 5,
    perplexity: float = 30,
    eps: float | None = None,
    smallest: float = 3,
    sweep: Duration | Sequence[Duration] = (),
    labels: str | None = None,
    regimes: Result | FilePath | None = None,
    only: int | Sequence[int] = (),
    without: int | Sequence[int] = (),
    keep_others: bool = False,
    merge: str | Sequence[str] = (),
    name: str | Sequence[str] | Mapping[Any, Any] = (),
    **options: Unpack[DataKeywords],
) -> RegimeResult:
    """Find regimes, such as storm, calm, swell and ice, from how a target depends on the other variables.

    Args:
        source: Files or folders, an open source, an xarray or pandas object, or a result that has series.
        progress: To follow or cancel the run, or to limit its cores.
        with_: Add the variables of another file, at the data's times and places.
        seed: The same seed gives the same result.
        target: The variable to explain by the others, such as wave height. Left out: chosen for you.
        chunk: The length of a chunk. auto: 72h, 14 days for daily data, or the best of a sweep.
        alpha: The LASSO penalty on standardised variables. Larger keeps fewer predictors.
        clusters: The number of regimes. Left out: chosen from the data.
        method: model: a Markov-switching regression, tested on the record's halves. The others cluster whole
            chunks, as in the paper; dbscan and hdbscan on a t-SNE embedding.
        cross_validate: Choose alpha by cross-validation within the chunks.
        stride: Slide the chunks by this much. Left out: side by side.
        max_gap: The longest run of missing values inside a chunk. auto: none, unless that loses a third of the
            record.
        degree: Add powers and products of the predictors up to this degree.
        lag: Add each predictor as it was this long before.
        neighbours: Add the predictors of this many nearest points.
        prune: Leave out parts of the target, near-duplicate and patchy columns, and turn wind components into
            speed.
        screen: Fit again with only this many of the predictors kept most often.
        features: What describes a chunk: its coefficients, levels and fit, or its coefficients alone, which is the
            paper's method and fits no switching model.
        runs: The number of seeds that are compared when whole chunks are clustered.
        perplexity: About how many neighbours t-SNE keeps close.
        eps: DBSCAN's radius in the embedding. Left out: chosen from the data.
        smallest: The smallest regime, as a share of the chunks. In %.
        sweep: Chunk lengths to compare. auto: from a third of the usual length to four times it.
        labels: A column of known classes to score the regimes against. Left out: a sweep takes the only text
            column.
        regimes: Saved regimes to assign the chunks to, or to refine. Their target, predictors, chunks and alpha are
            used.
        only: Cluster the chunks of these saved regimes again.
        without: Leave these saved regimes out, and cluster the rest again.
        keep_others: Keep the saved regimes that are not clustered again, beside the new ones.
        merge: Regimes to join, as 1+2. Later regimes move up to fill the numbers.
        name: A regime's name, as 0=Ice, by its number before any merge.
        **options: The selection and the read options, which all analyses share.

    Returns:
        The regimes, and the regression in each chunk. The main variables, as in `result["label"]`:

        episode_start, episode_end, episode_label (episode): the dated regimes, or -1 for none. They are numbered from
            the lowest mean of the target.
        label (chunk): the regime of most of the chunk's steps.
        chunk_start, chunk_end (chunk): its first moment, and the first after it. With several series, also chunk_site.
        coefficient (chunk, predictor): the standardised LASSO coefficients, without units; r2 (chunk) is their fit.
        physical_coefficient (chunk, predictor), intercept (chunk): the same in `slope_units` and the target's units.
        regime_name, share (regime): its name, and its share of the time in %.
        regime_mean (regime, variable), chunk_mean (chunk, variable): mean conditions, in `variable_units`.
        equation_coefficient (regime, predictor), equation_intercept (regime): one regression over all of a regime's
            steps, in `slope_units` and the target's units, with equation_r2 and equation_rmse.
        halves_agreement, agreement: the adjusted Rand index between the record's halves, and against the known classes.
        tried_gain, tried_agreement (tried_regimes): the held-out log-likelihood and the halves' agreement, by number.
    """

def generate(
    source: Data | Input,
    *,
    progress: Progress | None = None,
    with_: Data | Input | Sequence[Data | Input] = (),
    seed: int = 0,
    years: int = 30,
    realisations: int = 1,
    regimes: Result | FilePath | None = None,
    regime: int | None = None,
    engine: Literal["native", "weathergen"] = "native",
    driver: str | None = None,
    wet_threshold: float | None = None,
    start_year: int = 2001,
    stretch: Duration = "5d",
    annual: bool = True,
    tails: bool = True,
    smooth: bool = True,
    split_sample: bool = False,
    climate_of: int | None = None,
    change_from: Data | Input | None = None,
    change_base: Period | None = None,
    change_future: Period | None = None,
    shift: str | Sequence[str] | Mapping[Any, Any] = (),
    mean_factor: str | Sequence[str] | Mapping[Any, Any] = (),
    variability_factor: str | Sequence[str] | Mapping[Any, Any] = (),
    dry_spell_factor: str | float | Sequence[str | float] | Mapping[Any, Any] = (),
    wet_spell_factor: str | float | Sequence[str | float] | Mapping[Any, Any] = (),
    ramp: str | Sequence[str] | Mapping[Any, Any] = (),
    window_limit: str | Sequence[str] = (),
    window_length: Duration = "12h",
    **options: Unpack[DataKeywords],
) -> GenerateResult:
    """Generate synthetic weather from a record or one of its clusters, and validate it.

    Args:
        source: Files or folders, an open source, an xarray or pandas object, or a result that has series.
        progress: To follow or cancel the run, or to limit its cores.
        with_: Add the variables of another file, at the data's times and places.
        seed: The same seed gives the same result.
        years: The length of each realisation, in years.
        realisations: How many independent series to generate.
        regimes: A result of regimes, scenarios or circulation. The series switch between its clusters.
        regime: Generate from this one cluster only, numbered from 0.
        engine: The built-in engine, or the R package weathergen.
        driver: The variable that sets the states and leads the annual model. Left out: wave height, else
            precipitation, else wind speed, else the first.
        wet_threshold: A day is dry when its mean precipitation is at most this, in the variable's units. Left out:
            0.3 mm a day.
        start_year: The first year of the synthetic dates.
        stretch: The mean length of a stretch copied from the record.
        annual: Make seasons and years vary as much as the record's.
        tails: Let extremes pass the record's, under a generalised Pareto tail.
        smooth: Even out what differs at a join: the values, their time of year, and the tide.
        split_sample: Also fit the generator to the first half of the record, and judge it against the second.
        climate_of: Bring a record that has a trend to the level of this year. Left out: its mean climate.
        change_from: A climate model's run or ensemble. Its change between two periods is taken by site, season and
            quantile.
        change_base: START/END of the model's years that the record stands for. Left out: the record's years.
        change_future: START/END of the model's years to generate for, such as 2041/2070.
        shift: Add to a variable: tmax=2 all year, tmax:JJA=3 in some months, tmax@Oslo=1 at one site, or twelve
            numbers.
        mean_factor: Multiply a variable, such as precip:DJF=1.1. Written like a shift.
        variability_factor: Multiply a variable's standard deviation and keep its mean, such as precip=1.2. Written
            like a shift.
        dry_spell_factor: Multiply the length of the driver's dry or low spells: 1.2, JJA=1.2, or twelve numbers.
        wet_spell_factor: Multiply the length of the driver's wet or high spells: 1.2, JJA=1.2, or twelve numbers.
        ramp: Let shifts and factors grow over the synthetic years, from none in the first to all in the last:
            2025/2060, or tmax=2025/2060 for one variable.
        window_limit: A limit that a weather window keeps, such as hs<1.5 or t2m>0. Left out: waves under 1.5 m,
            wind under 12 m/s and ice under 15%, or else the driver's dry or low state.
        window_length: How long a weather window must last.
        **options: The selection and the read options, which all analyses share.

    Returns:
        Synthetic weather, and its validation against the record.

        - Each variable `(realisation, time[, site])`, under its own name and in the record's units.
        - `source_time(realisation, time)`: the time in the record that each step was drawn from. With members or
          clusters there are `source_member` and `source_cluster` too.
        - `observed_X` and `synthetic_X(spread, ...)` for each statistic X, such as `mean(series)` and
          `quantile(series, probability)` in `series_units`, or `window_cycle(calendar_month)` in %. `spread` is the
          samples' 5th percentile, the whole run, and their 95th percentile.
          `margin_X` is the 90% margin for the record's shortness, and `expected_X` is of the changed record.
        - `check_verdict(check)`, with `check_observed`, `check_synthetic` and `check_tolerance` in `check_units`, and
          the use that it bears on as `check_use`. A split-sample test has the same under `split_`.
        - `trend_slope(trend)` per decade with `trend_margin`, in `trend_units`, for each `trend_name`.
        - Under a climate change, `change_name(change)`, with `change_asked`, `change_delivered` and its standard error
          `change_error` in `change_units`.
    """

def circulation(
    source: Data | Input,
    *,
    progress: Progress | None = None,
    with_: Data | Input | Sequence[Data | Input] = (),
    seed: int = 0,
    method: Literal["autoencoder", "pca", "kmeans", "som", "jenkinson", "guided", "table"]
    | Sequence[Literal["autoencoder", "pca", "kmeans", "som", "jenkinson", "guided", "table"]] = (
        "autoencoder",
        "pca",
        "kmeans",
    ),
    types: int | None = 12,
    threshold: float | None = None,
    saved_types: Result | FilePath | None = None,
    climatology: Literal["auto", "saved", "own"] = "auto",
    composite_file: Data | Input | Sequence[Data | Input] = (),
    composite_var: str | Sequence[str] = (),
    lag: int | Sequence[int] = (),
    index_file: Data | Input | None = None,
    significance: float = 0.05,
    guide: str | Sequence[str] = (),
    guide_file: Data | Input | None = None,
    guide_weight: float = 0.6,
    historical: Data | Input | None = None,
    future: Data | Input | None = None,
    change_var: str | None = None,
    catalogue_file: Data | Input | None = None,
    order: int | Sequence[int] = (),
    name: str | Sequence[str] | Mapping[Any, Any] = (),
    numbering: Literal["pattern", "frequency", "separate"] = "pattern",
    standardise: bool = True,
    area_weights: bool = True,
    search: Literal["thorough", "quick"] = "thorough",
    resamples: int = 8,
    centre: str | Sequence[float] | None = None,
    every_cell: bool = False,
    promax_power: int = 2,
    network: Literal["sparse", "published"] = "sparse",
    prune: bool = True,
    nodes: int = 64,
    sweep: bool = False,
    sparsity: float = 0.25,
    max_congruence: float = 0.87,
    trainings: int = 5,
    epochs: int = 50,
    patience: int = 5,
    batch: int = 32,
    learning_rate: float = 0.001,
    **options: Unpack[DataKeywords],
) -> CirculationResult:
    """Classify daily fields into circulation types, with composites and a dated catalogue.

    Args:
        source: Files or folders, an open source, an xarray or pandas object, or a result that has series.
        progress: To follow or cancel the run, or to limit its cores.
        with_: Add the variables of another file, at the data's times and places.
        seed: The same seed gives the same result.
        method: How the types are found. Several are compared, and the first gives the generator its regimes. A
            guide adds guided, and a catalogue file adds table.
        types: The number of types. auto, or an empty field, chooses from 2 to 20 by a test against red noise and
            stability.
        threshold: A day belongs to every type on which it scores more than this. Left out: 0.3, or that of the
            saved types.
        saved_types: Classify the days against the types of this earlier result, with no training.
        climatology: Where types were found in anomalies, the climate that new days and model runs are measured
            from. auto: that of the types for a record under 10 years, else the record's own.
        composite_file: A file with other variables, on any grid, to average over each type's days.
        composite_var: A variable to average, from those files or else from the input. A file with one variable
            needs none.
        lag: Also average them this many time steps after each type's days; negative for before.
        index_file: A monthly or daily index, such as the NAO, to correlate with each type's monthly frequency.
        significance: The false discovery rate in the tests of composites, correlations and trends.
        guide: Add types that are fitted to tell this variable apart, such as a station's rain. It is looked for in
            the guide file, the composite files and the input.
        guide_file: A file that holds the guide.
        guide_weight: The guide's share of the variance that guided types divide.
        historical: A model's run of the past. Its frequencies less the data's are its bias.
        future: The model's run of the future. Its frequencies less the historical run's are the change.
        change_var: The variable of both runs whose change is split into that of frequencies and that within types.
            Left out: the classified field.
        catalogue_file: A table of dates and types, such as the Grosswetterlagen, to compare with.
        order: Types by their present numbers, in the order wanted. The others follow.
        name: The name of one of the first method's types, as 0=NAO+, by its number after any ordering.
        numbering: pattern: like types stand side by side, and numbers seldom change between runs. frequency: the
            commonest first. With both, matching types of all methods share a number. separate: by frequency, for
            each method.
        standardise: Standardise each day over space, so that only its pattern counts. Off: days are departures from
            the mean field, and their strength counts too.
        area_weights: Weigh each cell by its area.
        search: thorough: anneal many starts, so that the types hardly depend on the seed. quick: the best of 10
            starts for k-means, and of the trainings for the autoencoder.
        resamples: Find the types again in this many resamples of the years. 0 also leaves out the halves and the
            red noise.
        centre: The centre of the 16 Jenkinson-Collison points. Left out: the middle of the field. In °.
        every_cell: Also find the Jenkinson-Collison type at every cell that has room for its points.
        promax_power: The power of the promax rotation.
        network: sparse: few nodes are active on a day, and each is one type. published: the paper's network, with
            two types a node.
        prune: Keep the best nodes, up to the number of types. Off: every live node gives types.
        nodes: The size of the hidden layer before pruning.
        sweep: Try layers of 2 to 256 nodes, and take the size past which the loss hardly falls.
        sparsity: The penalty on active nodes. More gives tighter types; it is eased if under 93% of days get a
            type.
        max_congruence: Two types more congruent than this are near-duplicates.
        trainings: Train from this many random starts, and keep the best.
        epochs: The most passes over the training days.
        patience: Stop after this many epochs with no better validation loss.
        batch: Days in one step of training. In days.
        learning_rate: Adam's step size.
        **options: The selection and the read options, which all analyses share.

    Returns:
        Circulation types by each method, along `classifier`. Space is the field's own, such as `lat, lon`.

        label(classifier, [member,] time): each day's strongest type, or -1 for none.
        score(classifier, [member,] time, type): each day's score; `weight` is the same, with 0 up to the threshold.
        composite(classifier, type, space): the weighted mean of the standardised days; `composite_2` of a second field.
        composite_physical(classifier, type, space): the same in the field's units.
        frequency(classifier, type), true_positives(classifier, type): in % of all days, and of the type's.
        coverage(classifier), explained_variance(classifier), held_out_variance(classifier): in %.
        stability(classifier, type), half_agreement(classifier, type): the % of a type's days that it keeps when it is
            found again in resampled years, and between the halves of the record.
        beats_noise(tested_types): 1 where the days cluster more than red noise.
        held_out_guide_variance(classifier): the % of the guide that the types explain in other years.
        other_composite(classifier, type, other space): another variable's mean anomaly, in its units, with
            `other_p_value` and `other_significant`. Beside it stand `other_mean`, `other_wet_odds`, `other_high_odds`,
            `other_low_odds` and `other_share`, each with `_lower` and `_upper`, and `other_lagged`. A second variable's
            begin with `other2_`.
        index_correlation(classifier, type): of the monthly frequency with the index.
        run_frequency(run, classifier, type), frequency_difference(difference, classifier, type): in % of days, for the
            data and a model's runs, and for its bias and change. `_margin` is half of the 95% interval.
        change_split(classifier, change_part, change space): a variable's change, and its two parts.
        reference_frequency(classifier, type): the saved types' own frequency in %, if those were given.
    """

def analogues(
    source: Data | Input,
    *,
    progress: Progress | None = None,
    with_: Data | Input | Sequence[Data | Input] = (),
    seed: int = 0,
    target: str | None = None,
    horizon: Duration | None = None,
    at: Date | None = None,
    known: str | Sequence[str] = (),
    holidays: str | None = None,
    like: Date | None = None,
    similarity: Literal["rmse", "correlation", "gradient"] = "rmse",
    season_window: Duration = "30d",
    apart: Duration = "7d",
    composite_file: Data | Input | None = None,
    composite_var: str | None = None,
    late_from: Date | None = None,
    method: Literal["forest", "tree", "nearest"] = "forest",
    baseline: Literal["network", "ridge"] = "network",
    test_from: Date | None = None,
    every: Duration | None = None,
    history: int | None = None,
    analogues: int | None = None,
    depth: int = 7,
    trees: int = 8,
    adjust: Literal["auto", "shift", "scale", "none"] = "auto",
    weight: str | Sequence[str] | Mapping[Any, Any] = (),
    **options: Unpack[DataKeywords],
) -> AnalogueResult:
    """Forecast a series from what followed similar situations, and score that; or find days with a similar map.

    Args:
        source: Files or folders, an open source, an xarray or pandas object, or a result that has series.
        progress: To follow or cancel the run, or to limit its cores.
        with_: Add the variables of another file, at the data's times and places.
        seed: The same seed gives the same result.
        target: The variable to forecast, or whose maps are compared. The forest uses the others as predictors. Left
            out: the first one selected.
        horizon: How far ahead to look, such as 48h, 3 months or 1y. Left out: 24h, 7 steps for daily data, or 12
            months.
        at: The time to forecast from. Left out: the record's end.
        known: Predictors whose future is known, such as a weather forecast in rows after the target's end or in an
            added file.
        holidays: The country whose public holidays count, by its ISO code, such as US, or with a region, such as
            DE-BY.
        like: Find the days whose maps are closest to this day's, in place of forecasting a series.
        similarity: How maps are compared. rmse: by their values. correlation: by their pattern. gradient: by the
            Teweles-Wobus score of their slopes, which for pressure is the flow.
        season_window: How far from the day's time of year an analogue may lie. 183d is all year.
        apart: The least time between an analogue and the day itself, and between two analogues.
        composite_file: A file with the weather that the analogues brought, on any grid or at a station.
        composite_var: The variable of that weather, from that file or else from the data. Left out: that file's
            only one.
        late_from: Where the late period starts, whose analogues are compared with the early one's. Left out: half
            way.
        method: forest: tuned to the record. tree: the published 2-means tree. nearest: exact neighbours, as its
            check.
        baseline: What moves members to the present. network: a regression and a small network on its residual.
            ridge: the regression alone, which is quicker.
        test_from: Where the held-out time of the backtest starts. Left out: the last fifth.
        every: The time between backtest forecasts. Left out: every step, unless they would take over 150 MB.
        history: How many last values, or maps, describe a situation. Left out: 10, a day's worth for the forest, or
            1 map. In steps.
        analogues: The size of the ensemble. Left out: 100, or 20 maps.
        depth: The depth of the published tree, and of the tree that is drawn.
        trees: More trees find closer analogues, more slowly.
        adjust: How members are moved to the present level. auto: whichever does best in the training period.
        weight: A fixed weight for a predictor or for level, hour, weekday, season or holiday. The recent shape has
            weight 1, and weights left out are chosen in the training period.
        **options: The selection and the read options, which all analyses share.

    Returns:
        One forecast and a backtest. Values and scores are in the target's units, and `lead` counts steps from 1.

        forecast(lead, quantile): the forecast from `forecast_issue_time`, at 0.05, 0.10 ... 0.95.
        member_forecast(member, lead), analogue_time(member): its members and their dates, the closest first.
        quantile_forecast(issue_time, lead, quantile), observed(issue_time, lead): the backtest.
        crps(forecaster, lead): its mean error, beside those of persistence and climatology.
        coverage(interval, lead): the % of observations inside the 50, 80 and 90% intervals.
        mae, mape, skill(subset, lead): errors of the median, by season and kind of day; the last two in %.
        series(time): the target. lead_time(lead): in hours.

        With `like` it holds the analogues of a map instead:

        analogue_time(member), analogue_score(member), analogue_map(member, space): the closest first.
        followed_map(lead, space), observed_map(lead, space): their mean later, and what followed the day.
        composite(period, other space), period_time(period, analogue): the weather of early and late analogues.
        catalogue_offset(day, rank), catalogue_score(day, rank): the analogues of every day, in days from it.
    """

def statistics(
    source: Data | Input,
    *,
    progress: Progress | None = None,
    with_: Data | Input | Sequence[Data | Input] = (),
    seed: int = 0,
    return_period: float | Sequence[float] = (),
    window_limit: str | Sequence[str] = (),
    window_length: Duration = "12h",
    event: str | None = None,
    event_length: Duration | None = None,
    compare: Data | Input | Sequence[Data | Input] = (),
    regimes: Result | FilePath | None = None,
    event_separation: Duration | None = None,
    campaign: str | Sequence[str] | Mapping[Any, Any] = (),
    running: Duration | Sequence[Duration] = (),
    extremes_from: Literal["auto", "peaks", "maxima"] = "auto",
    threshold: str | Sequence[str] | Mapping[Any, Any] = (),
    peak_separation: Duration = "2d",
    year_start: int | None = None,
    sectors: int | None = None,
    rose: str | Sequence[str] | Mapping[Any, Any] = (),
    scatter: str | Sequence[str] = (),
    map: Literal[
        "auto", "mean", "percentile", "trend", "return-level", "window-share", "waiting-time", "event-frequency"
    ] = "auto",
    scheduler: str | None = None,
    **options: Unpack[DataKeywords],
) -> StatisticsResult:
    """Give the climate, return levels, events and weather windows of a record or a generated series.

    Args:
        source: Files or folders, an open source, an xarray or pandas object, or a result that has series.
        progress: To follow or cancel the run, or to limit its cores.
        with_: Add the variables of another file, at the data's times and places.
        seed: The same seed gives the same result.
        return_period: A return period to give levels for. Left out: 2, 5, 10, 25, 50, 100. In years.
        window_limit: A limit that a weather window keeps, as a formula such as hs<1.5 or sun_elevation()>0. Left
            out: waves under 1.5 m, wind under 12 m/s and ice under 15%.
        window_length: How long a weather window must last.
        event: A formula that is true during an event, such as 't2m < 0 and wind < 4'. Left out: ice, if there is
            any.
        event_length: How long the formula must hold to make an event. Left out: one step.
        compare: Other data to show beside these, with their differences.
        regimes: A result of regimes, scenarios or circulation. Every figure is also given for each of its clusters.
        event_separation: Events that are less than this apart count as one. Left out: none.
        campaign: A task of a campaign, with its length and its limits, such as '18h=hs<2 and wind<10'. Tasks are
            done in turn.
        running: Also describe running means this long, such as 14d. Amounts such as rain are summed.
        extremes_from: What the return levels are fitted to. auto: peaks over a threshold, but maxima for monthly or
            yearly data.
        threshold: A variable's threshold, in its units. One below its median is for the low tail. Left out: four
            peaks a year.
        peak_separation: Values over the threshold that are at most this far apart are one storm.
        year_start: The month, 1 to 12, in which the year of an annual maximum starts. Left out: the quietest.
        sectors: The sectors of roses and of directional extremes. Left out: 12, or a number that suits coarse
            directions.
        rose: A variable and its direction, for a rose and directional extremes. Left out: by their names.
        scatter: The two variables of the scatter table: its rows, then its columns. Left out: wave height and
            period.
        map: The figure to map, on a grid or many sites. auto: of the event or the limits if given, else return
            levels.
        scheduler: The address of a dask.distributed scheduler to send a map's cells to.
        **options: The selection and the read options, which all analyses share.

    Returns:
        The climate, extremes, events and weather windows of a place, or one such figure on a map.

        - `return_level(variable, tail, return_period)` in `variable_units`, with `beyond_record` and `refusal`;
          `season_level` and `sector_level` likewise.
        - `window_share(month)` in %, `waiting_time(month, quantile)` in hours,
          `limit_share(limit, length, month)`, and `campaign_duration(start_day, quantile)`.
        - `mean(variable, month)`, `percentile(variable, month, percent)`, `annual`, `trend`, `rose_share` and
          `scatter_share`.
        - `event_start(event)`, `event_end`, `event_hours`, `event_severity`, and `event_frequency(month)`.

        `NAME_lower` and `NAME_upper` are the ends of a figure's 90% interval, and `overall_NAME` is that of the
        whole year. Several sites add the dimension `site`, and a map its own. Compared data and clusters add `source`,
        and `NAME_difference` from the first.
    """

def adjust(
    source: Data | Input,
    *,
    progress: Progress | None = None,
    with_: Data | Input | Sequence[Data | Input] = (),
    seed: int = 0,
    reference: Data | Input | None = None,
    observed: str | None = None,
    historical: Data | Input | None = None,
    method: Literal["auto", "delta", "plain"] = "auto",
    correction: Literal["auto", "difference", "ratio"] = "auto",
    window: Duration | None = None,
    quantiles: int = 50,
    **options: Unpack[DataKeywords],
) -> AdjustResult:
    """Correct a model run or a hindcast to observations, quantile by quantile, and keep its change in climate.

    Args:
        source: Files or folders, an open source, an xarray or pandas object, or a result that has series.
        progress: To follow or cancel the run, or to limit its cores.
        with_: Add the variables of another file, at the data's times and places.
        seed: The same seed gives the same result.
        reference: The observations to adjust to, such as a station, a buoy or a reanalysis.
        observed: In place of a reference: the variable of the data themselves that holds the observations.
        historical: The same model's run for the years of the observations. Left out: the data in those years.
        method: delta keeps the model's change at each quantile. plain gives equal values the same correction in any
            year, as suits a hindcast. auto: plain only where the data follow the observed weather, and no
            historical run is given.
        correction: Whether corrections and changes are differences or ratios. auto: ratios for what is bounded only
            by zero.
        window: The part of the year that each correction is fitted on. Left out: 31d, and longer for under ten
            years.
        quantiles: The number of quantiles at which the correction is fitted.
        **options: The selection and the read options, which all analyses share.

    Returns:
        Each variable under its own name, on the input's times and in the reference's units.

        The checks are for a sample of up to 12 `series`, in the units that `variable_units` gives for each `variable`.
        `source` is the reference, the model or the adjusted model, and `stage` one of the last two.

        calibration_quantile(variable, series, source, quantile), calibration_cycle(variable, series, source, month),
        dry_share(variable, series, source): in the calibration period.
        model_change(variable, series, stage, season, quantile): since then, in `change_units`.
        held_out_error, held_out_bias(variable, series, stage): on years that the mapping was not fitted to.
        mean_correction(variable[, space]): for every place.
    """
