"""The real failover and resharding decisions, run on modelled servers, disks and networks.

Each model names the code that it mirrors, and must change with it. To replay one history, call
`History(seed, trace=print).run()`.
"""
