"""What people read: diagnostics, status, receipts and inboxes."""
