"""The full references of the works that results' methods cite."""

import re

# By the pattern of its citation in `Result.methods`.
_REFERENCES = {
    r"Barrera et al": "Barrera et al.: Clustering high dimensional meteorological scenarios: results and performance "
    "index. arXiv:2012.07487.",
    r"Cannon, Sobie and Murdock \(?2015": "Cannon, A. J., Sobie, S. R. and Murdock, T. Q. (2015): Bias correction of "
    "GCM precipitation by quantile mapping: how well do methods preserve changes in quantiles and extremes? Journal "
    "of Climate 28, 6938–6959. doi:10.1175/JCLI-D-14-00754.1",
    r"Coles \(?2001": "Coles, S. (2001): An Introduction to Statistical Modeling of Extreme Values. Springer, London.",
    r"Deeva, Nikitin and Kalyuzhnaya \(?2019": "Deeva, I., Nikitin, N. O. and Kalyuzhnaya, A. V. (2019): Pattern "
    "recognition in non-stationary environmental time series using sparse regression. Procedia Computer Science 156, "
    "357–366. doi:10.1016/j.procs.2019.08.212",
    r"Delle Monache et al\. \(?2013": "Delle Monache, L., Eckel, F. A., Rife, D. L., Nagarajan, B. and Searight, K. "
    "(2013): Probabilistic weather prediction with an analog ensemble. Monthly Weather Review 141, 3498–3516. "
    "doi:10.1175/MWR-D-12-00281.1",
    r"Ibebuchi \(?2024": "Ibebuchi (2024): Fuzzy time series clustering using autoencoders neural network.",
    r"Steinschneider and Brown \(?2013": "Steinschneider, S. and Brown, C. (2013): A semiparametric multivariate, "
    "multisite weather generator with low-frequency variability for use in climate risk assessments. Water Resources "
    "Research 49, 7205–7220. doi:10.1002/wrcr.20528",
    r"Steinschneider et al\. \(?2019": "Steinschneider, S., Ray, P., Rahat, S. H. and Kucharski, J. (2019): A "
    "weather-regime-based stochastic weather generator for climate vulnerability assessments of water systems in the "
    "western United States. Water Resources Research 55, 6923–6945. doi:10.1029/2018WR024446",
}


def cited_in(methods: str) -> list[str]:
    """In the order of the alphabet."""
    return [reference for citation, reference in _REFERENCES.items() if re.search(citation, methods)]
