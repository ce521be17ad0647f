# Its id is not valid, so gddc must leave this folder unread.
node_id: FILL_IN
title: FILL_IN
