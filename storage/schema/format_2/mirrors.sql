-- Version 1.0 passed over the threads of engines that it did not know, so each peer's feed is read again from its start.
UPDATE peers SET cursor = NULL;
