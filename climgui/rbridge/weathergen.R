# Drives the exported parts of the package weathergen. Its all-in-one functions are avoided: they hand the
# Markov states over as text, which swaps two of them, and they ignore their thresholds.

# Without these attached the package fails, or silently takes stats::lag for dplyr's.
suppressPackageStartupMessages({
  library(zoo)
  library(lubridate)
  library(dplyr)
})

record <- new.env()

# `days` has one row for each day that may be drawn, with the state and driver of its true previous day. `starts` and
# `ends` hold, day by day, the features of the weather just before it and as it ends.
set_record <- function(days, starts, ends, states, settings) {
  record$days <- as.data.frame(days)
  record$days$NUMBER <- seq_len(nrow(record$days))
  record$starts <- matrix(starts, ncol = nrow(record$days))
  record$ends <- matrix(ends, ncol = nrow(record$days))
  record$states <- states
  record$settings <- settings
  NULL
}

annual_levels <- function(observed, years, seed) {
  set.seed(seed)
  as.numeric(weathergen::sim_annual_arima(observed, n_year = years)$out)
}

# The observed years, with repeats, whose days make up a year of this level.
years_near <- function(level) {
  weathergen::knn_annual(level, zoo(record$settings$annual), n = 30)
}

# Those of every year of a long run, one after another.
pilot_years <- function(years) {
  unlist(lapply(annual_levels(record$settings$annual, years, 0), years_near))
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
  with_spells(transition, record$settings$dry_spell[month], record$settings$wet_spell[month])
}

# The first state is dry, and the others make up a wet spell. The package's mc_adjust_transition takes the whole change
# from one probability, and stops where that turns negative.
with_spells <- function(transition, dry, wet) {
  if (dry == 1 && wet == 1) return(transition)
  for (state in seq_len(nrow(transition))) {
    ends <- (seq_len(ncol(transition)) == 1) != (state == 1)
    before <- sum(transition[state, ends])
    after <- min(before / (if (state == 1) dry else wet), 0.98)
    transition[state, ] <- transition[state, ] * ifelse(ends, after / before, (1 - after) / (1 - before))
  }
  transition
}

# The states of these months' days, which follow a day in the state `previous`.
simulate_states <- function(months, previous, days = record$days) {
  transitions <- lapply(1:12, function(month) fit_month(days, month))
  # mc_simulate steps with the month of the day before, so the months are given one day early.
  as.character(weathergen::mc_simulate(c(months, 1), previous, transitions, record$states))[-1]
}

days_apart <- function(days, day_of_year) {
  length <- record$settings$year_days
  abs((days - day_of_year + length / 2) %% length - length / 2)
}

# Whether a day's true next day is in the `coming` state. A storm at midnight must not lead into a calm day.
leads_to <- function(days, coming) {
  days$STATE_NEXT == coming | !record$settings$looks_ahead | is.na(coming)
}

# The record's own next day if the series is to go on to it, and otherwise NULL.
next_day <- function(day_of_year, slot, state, coming, previous, recent) {
  day <- lapply(record$days, `[`, previous$NUMBER + 1)
  fits <- day$ROW == previous$ROW + 1 && day$STATE == state && !(day$ROW %in% recent) &&
    days_apart(day$DAY, day_of_year) <= record$settings$window && day$SLOT == slot
  # Unusual weather has no close match, so a storm is not cut.
  if (isTRUE(fits) && (previous$UNUSUAL || leads_to(day, coming) && runif(1) < record$settings$going_on)) day
}

# One of `days`: in this slot of the day and week, in this state and leading to the next where there is any,
# and none of the `recent`.
draw_day <- function(days, day_of_year, slot, state, coming, previous, recent) {
  allowed <- !(days$ROW %in% recent)
  for (wanted in list(days$SLOT == slot, days$STATE == state, leads_to(days, coming))) {
    if (any(allowed & wanted)) allowed <- allowed & wanted
  }
  # The window is chosen here, as the package's seven days are too few for a short record or a cluster.
  rows <- which(allowed)
  apart <- days_apart(days$DAY[rows], day_of_year)
  rows <- rows[apart <= max(record$settings$window, sort(apart, partial = min(5, length(rows)))[min(5, length(rows))])]
  # The package matches on two values. Its temperature is here the distance in all the weather, or winds would jump.
  gaps <- record$starts[, days$NUMBER[rows], drop = FALSE] - record$ends[, previous$NUMBER]
  candidates <- list2DF(list(
    NUMBER = days$NUMBER[rows], STATE = days$STATE[rows], STATE_PREV = days$STATE_PREV[rows],
    PRCP_PREV = days$PRCP_PREV[rows], TEMP_PREV = sqrt(colSums(gaps^2)), WDAY = rep(180, length(rows))
  ))
  # With these deviations the package weighs the two alike.
  drawn <- weathergen::knn_daily(candidates, 180, candidates$STATE[1], previous$STATE, previous$PRCP, 0, 100, 10)
  lapply(record$days, `[`, drawn$NUMBER)
}

# Gives the ROW of the observed day drawn for each day of one year. `recent` are the ROWs just before it, or NULL.
simulate_year <- function(months, days_of_year, slots, level, recent, seed) {
  set.seed(seed)
  days <- record$days
  if (is.null(recent)) {
    near <- order(abs(days$DAY - days_of_year[1]))[seq_len(min(30, nrow(days)))]
    recent <- days$ROW[near[sample.int(length(near), 1)]]
  }
  previous <- days[days$ROW == tail(recent, 1), ]
  rows <- seq_len(nrow(days))
  if (!is.null(level)) rows <- unlist(split(rows, days$YEAR)[as.character(years_near(level))], use.names = FALSE)
  # Shuffled, because the package settles ties by row order.
  days <- slice(days, rows[sample.int(length(rows))])
  states <- simulate_states(months, previous$STATE, days)
  drawn <- numeric(length(months))
  for (day in seq_along(months)) {
    wanted <- list(days_of_year[day], slots[day], states[day], states[day + 1], previous, recent)
    previous <- do.call(next_day, wanted)
    if (is.null(previous)) previous <- do.call(draw_day, c(list(days), wanted))
    drawn[day] <- previous$ROW
    recent <- tail(c(recent, drawn[day]), record$settings$unrepeated)
  }
  drawn
}
