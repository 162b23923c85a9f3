import pytest

from markscheme.engine.functions.scales import scaled_numbers

READINGS = {
    "3.5 million, 2 Billion, a $4-trillion debt, 7 boxes": [3_500_000, 2 * 10**9, 4 * 10**12, 7],
    "₹6 lakh, 1.5 lakh crore, Rs 2 Cr": [600_000, 15 * 10**11, 2 * 10**7],
    "$7.4M, 10k, £5m, -$2B, 1.2bn, 2.5B, 3m USD, 2,5 Mio.": [
        7_400_000,
        10_000,
        5 * 10**6,
        -2 * 10**9,
        12 * 10**8,
        25 * 10**8,
        3 * 10**6,
        2_500_000,
    ],
    "5 m, 5m, 12kg, 300 K, seat 12B, 8MB, A4K, 2 millionaires, $5 to go": [5, 5, 12, 300, 12, 8, 4, 2, 5],
    "1 million 200 thousand": [1_200_000],
    "3万5千, 2亿, 5千克": [35_000, 2 * 10**8, 5],
    "3-5 million, between $1 and $2 billion": [3 * 10**6, 5 * 10**6, 10**9, 2 * 10**9],
    "from 900 to 2 million, 3 and 4 million": [900, 2 * 10**6, 3, 4 * 10**6],
}


@pytest.mark.parametrize(("text", "wanted"), READINGS.items())
def test_scaled_numbers(text, wanted):
    assert scaled_numbers(text) == wanted
