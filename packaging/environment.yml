# Python with R, rpy2 and the R libraries that the weathergen engine uses. See docs/r.md.
name: climgui
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - rpy2>=3.6
  - r-base>=4.5
  - r-dplyr
  - r-forecast
  - r-lubridate
  - r-mass
  - r-moments
  - r-plyr
  - r-tidyr
  - r-zoo
