"""One job for each kind of request. A job stores what its response shows, and reports it to the tracks as events.

`queues` chooses the next job. `catalog`, `thread`, `lists` and `media` hold the jobs themselves. They share `capture`
(storing a snapshot, ending a thread), `unlisted` (threads that leave a catalog), `leads` (moves), `failover`, and
`boards` (watched boards and passes).
"""
