# Drives the exported parts of the package weathergen. Its all-in-one functions are avoided: they hand the
# Markov states over as text, which swaps two of them, and they ignore their thresholds.

# Without these attached the package fails, or silently takes stats::lag for dplyr's.
suppressPackageStartupMessages({
  library(zoo)
  library(lubridate)
  library(dplyr)
})

record <- new.env()

# `days` has one row for each day that may be drawn, with the values of its true previous day.
set_record <- function(days, states, settings) {
  record$days <- as.data.frame(days)
  record$states <- states
  record$settings <- settings
  NULL
}

annual_levels <- function(observed, years, seed) {
  set.seed(seed)
  as.numeric(weathergen::sim_annual_arima(observed, n_year = years)$out)
}

# Scales a transition matrix until the chain spends the observed share of its time in each state. The previous
# days of a cluster need not be in it, so the fitted matrix alone would drift towards the whole record.
balanced <- function(transition, share) {
  transition[!is.finite(transition)] <- 1
  share <- share + 1e-9
  joint <- share * (transition + 1e-3)
  for (turn in 1:200) {
    joint <- t(t(joint) * share / colSums(joint))
    joint <- joint * share / rowSums(joint)
  }
  joint / share
}

fit_month <- function(days, month) {
  apart <- abs((days$MONTH - month + 6) %% 12 - 6)
  # A thin month takes in its neighbours.
  reach <- max(record$settings$least_reach, sort(apart)[min(20, nrow(days))])
  days <- days[apart <= reach, ]
  # mc_fit pairs each state with the next. Only the real pairs get a month, so no pair spans a gap.
  pairs <- ordered(c(rbind(days$STATE_PREV, days$STATE)), levels = record$states)
  transition <- unclass(weathergen::mc_fit(pairs, rep(c(1, NA), nrow(days)))[[1]])
  transition <- balanced(transition, tabulate(match(days$STATE, record$states), length(record$states)) / nrow(days))
  dry <- record$settings$dry_spell[month]
  wet <- record$settings$wet_spell[month]
  if (dry == 1 && wet == 1) transition else weathergen::mc_adjust_transition(transition, dry, wet)
}

draw_day <- function(days, day_of_year, state, previous) {
  length <- record$settings$year_days
  apart <- abs((days$DAY - day_of_year + length / 2) %% length - length / 2)
  reach <- max(record$settings$window, sort(apart, partial = min(5, nrow(days)))[min(5, nrow(days))])
  # The window is chosen here, as the package's seven days are too few for a short record or a cluster.
  candidates <- days[apart <= reach, ]
  candidates$WDAY <- 180
  weathergen::knn_daily(candidates, 180, state, previous$STATE, previous$PRCP, previous$TEMP, 1, 1)
}

# Gives the ROW of the observed day drawn for each day of one year. `previous` is the ROW before it, or NULL.
simulate_year <- function(months, days_of_year, level, previous, seed) {
  set.seed(seed)
  days <- record$days
  if (is.null(previous)) {
    near <- order(abs(days$DAY - days_of_year[1]))[seq_len(min(30, nrow(days)))]
    previous <- days$ROW[near[sample.int(length(near), 1)]]
  }
  previous <- days[days$ROW == previous, ]
  rows <- seq_len(nrow(days))
  if (!is.null(level)) {
    years <- weathergen::knn_annual(level, zoo(record$settings$annual), n = 30)
    rows <- unlist(split(rows, days$YEAR)[as.character(years)], use.names = FALSE)
  }
  # Shuffled, because the package settles ties by row order.
  days <- slice(days, rows[sample.int(length(rows))])
  transitions <- lapply(1:12, function(month) fit_month(days, month))
  # mc_simulate steps with the month of the day before, so the months are given one day early.
  states <- weathergen::mc_simulate(c(months, 1), previous$STATE, transitions, record$states)
  by_state <- split(days, days$STATE)
  drawn <- numeric(length(months))
  for (day in seq_along(months)) {
    state <- as.character(states[day + 1])
    if (is.null(by_state[[state]])) state <- days$STATE[1]
    previous <- draw_day(by_state[[state]], days_of_year[day], state, previous)
    drawn[day] <- previous$ROW
  }
  drawn
}

# The factor, within 10%, that brings each year's mean to its level.
annual_ratios <- function(means, levels) {
  years <- seq_along(means)
  weathergen::adjust_daily_to_annual(means, years, levels, years)$annual_ratios$RATIO
}

scale_values <- function(x, months, mean_factor, variability_factor) {
  # The package fits a gamma distribution to all twelve months, so a month without values borrows some.
  lacking <- which(tabulate(months[x > 0], 12) < 10)
  borrowed <- head(x[x > 0], 200)
  unit <- mean(borrowed)
  all_values <- c(x, rep(borrowed, length(lacking))) / unit
  all_months <- c(months, rep(lacking, each = length(borrowed)))
  adjusted <- suppressWarnings(weathergen::adjust_daily_gamma(all_values, all_months, mean_factor, variability_factor))
  unit * adjusted$adjusted[seq_along(x)]
}

shift_values <- function(x, months, shift) {
  weathergen::adjust_daily_additive(x, months, shift)$adjusted
}
