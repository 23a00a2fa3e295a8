"""From measures to groups, and the facts about them."""
