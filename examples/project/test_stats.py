"""One of these fails on purpose. docs/programs.md has llmbox fix it."""

from stats import median


def test_the_median_of_an_odd_number_is_the_middle_one() -> None:
    assert median([3, 1, 2]) == 2


def test_the_median_of_an_even_number_is_between_the_middle_two() -> None:
    assert median([4, 1, 3, 2]) == 2.5
