"""Property tests are derandomised. MDL_TEST_SCALE=10 runs ten times as many examples of each."""

from hypothesis import HealthCheck, settings

from tests.strategies import scaled

settings.register_profile(
    "mdl",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=scaled(100),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("mdl")
