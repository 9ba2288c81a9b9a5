"""What ties an archive to others: tags, feeds, copies, labels and takedowns."""
