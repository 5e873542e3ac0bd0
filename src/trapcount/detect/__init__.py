"""From a photo to boxes: trap finder, scale, tiles, network, merging."""
