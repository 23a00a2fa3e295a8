"""The asv suite. asv imports this folder alone, so it holds the synthetic data too."""
