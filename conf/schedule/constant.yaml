# No scheduler: the rate stays at lr.
{}
