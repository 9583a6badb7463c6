"""From a command line to finished jobs: compose, plan, execute, summarise."""
