"""`make report`: one HTML page from the benchmarks' JSON, beside the papers' figures."""
