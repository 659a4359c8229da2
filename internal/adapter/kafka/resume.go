package kafka

import (
	"context"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// stampPrefix, and then the topic's id, is the metadata of each commit. Kafka
// keeps offsets by name, so a late commit can land on a topic's successor.
const stampPrefix = "bitween topic "

// commit is what a group has for one partition.
type commit struct {
	offset int64
	// topicID is empty if someone else made it.
	topicID string
}

func (k *consumer) stamp(request *kmsg.OffsetCommitRequest) error {
	metadata := stampPrefix + k.topicID
	for _, topic := range request.Topics {
		for i := range topic.Partitions {
			topic.Partitions[i].Metadata = &metadata
		}
	}
	return nil
}

// firstOffsetsOf is empty unless the group is new and is to skip what is there.
// A partition or a topic that appears later is read from its start.
func (c *connection) firstOffsetsOf(ctx context.Context, topic, startAt string) (map[int32]int64, error) {
	if startAt != "latest" {
		return nil, nil
	}
	if _, begun := c.begun.Load(topic); begun {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if committed, err := c.committed(ctx, topic); err != nil || len(committed) > 0 {
		return nil, err
	}
	return listOffsets(ctx, c.admin.ListCommittedOffsets, topic)
}

// noteCommits is called just before claim, which is not shown the metadata.
func (k *consumer) noteCommits(_ context.Context, _ *kgo.Client, response *kmsg.OffsetFetchResponse) error {
	k.fetched = map[int32]commit{}
	for _, group := range response.Groups {
		for _, topic := range group.Topics {
			for _, partition := range topic.Partitions {
				found := commit{offset: partition.Offset}
				if metadata := partition.Metadata; metadata != nil && strings.HasPrefix(*metadata, stampPrefix) {
					found.topicID = (*metadata)[len(stampPrefix):]
				}
				if found.offset >= 0 {
					k.fetched[partition.Partition] = found
				}
			}
		}
	}
	return nil
}

// claim decides where each newly assigned partition is read from. A place that
// the group does not have is committed at once, so that nothing is decided twice.
func (k *consumer) claim(_ context.Context, offsets map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	// A rebalance ends the library's context, but the library goes by the answer all the same.
	ctx, cancel := context.WithTimeout(k.life, dialTimeout)
	defer cancel()
	// A partition without a leader must not hold up the rest.
	starts, _ := listOffsets(ctx, k.admin.ListStartOffsets, k.topic)
	ends, _ := listOffsets(ctx, k.admin.ListEndOffsets, k.topic)
	assigned := offsets[k.topic]
	for partition := range assigned {
		last, committed := k.fetched[partition]
		end, endKnown := ends[partition]
		stray := endKnown && last.offset > end || last.topicID != "" && last.topicID != k.topicID
		if committed && !stray {
			k.ledger.open(partition, last.offset, true)
			continue
		}
		first, skips := k.firstOffsets[partition]
		if committed {
			k.warn("the group's offset %d does not belong to partition %d as it is now; reading it from its start", last.offset, partition)
		}
		if committed || !skips {
			first = starts[partition]
		}
		assigned[partition] = kgo.NewOffset().At(first)
		k.ledger.open(partition, first, false)
	}
	k.begun.Store(k.topic, true)
	return offsets, nil
}
