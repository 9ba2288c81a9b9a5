-- A board's lists are counted and paged in these indexes alone, so that a deep page reads no more threads than the first.
DROP INDEX threads_by_board;
CREATE INDEX threads_by_board ON threads (board_id, last_post_time, id, state);
CREATE INDEX threads_by_start ON threads (board_id, ts, id, state);

-- The few threads that have moved.
CREATE INDEX hops_after_a_move ON hops (thread_id) WHERE position > 0;
