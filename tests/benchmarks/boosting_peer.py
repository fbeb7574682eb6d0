"""The peer of the analogue forecasts: a ridge regression, and untuned LightGBM quantile models on its residual."""

import time

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

LEVELS = np.arange(1, 20) / 20


def predictors(series, lead, known):
    """A day of lags, the valid time on earlier days, trailing means, the calendar, and what is `known` ahead."""
    day = pd.Timedelta("1D") // (series.index[1] - series.index[0])
    lags = {*range(1, max(day, 9) + 1), 2 * day, 7 * day, 2 * day - lead, 7 * day - lead}
    columns = {"now": series, **{f"lag{lag}": series.shift(lag) - series for lag in sorted(lags)}}
    columns |= {f"mean{days}": series.rolling(f"{days}D").mean() - series for days in (2, 7, 30)}
    valid = series.index + lead * (series.index[1] - series.index[0])
    cycles = {"hour": (valid.hour, 24), "weekday": (valid.dayofweek, 7), "day": (valid.dayofyear, 365.25)}
    for name, (place, length) in cycles.items():
        angle = 2 * np.pi * place / length
        columns |= {name: place, f"sin_{name}": np.sin(angle), f"cos_{name}": np.cos(angle)}
    for name, values in known.items():
        columns |= {f"{name}_{n}": values.shift(back) for n, back in enumerate((-lead, 0, day))}
    return pd.DataFrame(columns, series.index)


def forecasts(series, lead, test_from, known=None, levels=LEVELS):
    """The quantiles from each issue time since `test_from`, and the CPU seconds of fitting."""
    from lightgbm import LGBMRegressor

    table, change = predictors(series, lead, known or {}), series.shift(-lead) - series
    usable = table.notna().all(axis=1) & change.notna()
    before = pd.Series(series.index, series.index).shift(-lead) < test_from
    training, test = table[usable & before].to_numpy(), table[usable & (table.index >= test_from)]
    start = time.process_time()
    ridge = make_pipeline(StandardScaler(), Ridge()).fit(training, change[usable & before])
    residual = change[usable & before] - ridge.predict(training)
    models = [
        LGBMRegressor(objective="quantile", alpha=level, n_jobs=1, verbose=-1).fit(training, residual).booster_
        for level in levels
    ]
    seconds = time.process_time() - start
    centre = series[test.index].to_numpy() + ridge.predict(test.to_numpy())
    quantiles = np.sort([centre + model.predict(test.to_numpy()) for model in models], axis=0)
    return pd.DataFrame(quantiles.T, test.index), seconds
