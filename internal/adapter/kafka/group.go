package kafka

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"bitween/internal/batch"
)

const (
	// commitEvery spares the coordinator, for which each commit is a replicated write.
	commitEvery = 100 * time.Millisecond
	// commitTries is how many commits in a row may fail before the status says so.
	commitTries = 3
)

func (k *consumer) groupOptions(sessionTimeout time.Duration) []kgo.Opt {
	var joined sync.Once
	return []kgo.Opt{
		kgo.ConsumerGroup(k.settings.groupFor(k.topic)), kgo.InstanceID(k.instanceID()),
		// A member learns of a rebalance from a heartbeat.
		kgo.SessionTimeout(sessionTimeout), kgo.HeartbeatInterval(time.Second),
		kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(),
		kgo.OnOffsetsFetched(k.noteCommits), kgo.AdjustFetchOffsetsFn(k.claim),
		kgo.OnPartitionsAssigned(func(_ context.Context, member *kgo.Client, _ map[string][]int32) {
			// Taking an old place starts no rebalance, and a partition that is new, or was between owners at the crash, needs one.
			joined.Do(member.ForceRebalance)
		}),
		kgo.OnPartitionsRevoked(func(_ context.Context, member *kgo.Client, revoked map[string][]int32) {
			_ = k.commit(member) // if it fails, the next owner reads them again and their keys drop them
			k.giveUp(revoked)
		}),
		kgo.OnPartitionsLost(func(_ context.Context, _ *kgo.Client, lost map[string][]int32) { k.giveUp(lost) }),
	}
}

// instanceID makes this a static member: after a crash, it or the node that
// inherits its lease takes the old one's place without waiting for its session to end.
func (k *consumer) instanceID() string {
	name := k.settings.identity.DataSource + "/" + k.topic
	if k.settings.identity.OnEveryNode {
		name += "/" + k.Node
	}
	return fmt.Sprintf("bitween-%016x", xxhash.Sum64String(name))
}

func (k *consumer) giveUp(partitions map[string][]int32) {
	k.committing.Lock()
	defer k.committing.Unlock()
	k.ledger.drop(partitions[k.topic])
}

func (k *consumer) keepCommitting() {
	for failures := 0; ; pause(k.broken, commitEvery) {
		select {
		case <-k.ledger.advanced:
		case <-k.broken.Done():
			return
		}
		err := k.commit(k.member)
		if err == nil {
			failures = 0
			continue
		}
		batch.Signal(k.ledger.advanced)
		if isAny(err, kerr.RebalanceInProgress, kerr.IllegalGeneration, kerr.UnknownMemberID) {
			continue // the rebalance decides whether it is still ours to commit
		}
		if failures++; isUnknownTopic(err) {
			k.breakOff(topicGoneError{})
		} else if failures == commitTries {
			k.breakOff(fmt.Errorf("stored records could not be committed, and will come again: %w", k.explain(k.topic, err)))
		}
	}
}

// commit is given the client because the library may call back before k.member is set.
func (k *consumer) commit(member *kgo.Client) (err error) {
	k.committing.Lock()
	defer k.committing.Unlock()
	offsets, done := k.ledger.due()
	if len(offsets) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(k.life, callTimeout)
	defer cancel()
	member.CommitOffsetsSync(kgo.PreCommitFnContext(ctx, k.stamp), map[string]map[int32]kgo.EpochOffset{k.topic: offsets},
		func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, failure error) {
			if err = failure; err != nil {
				return
			}
			for _, topic := range response.Topics {
				for _, partition := range topic.Partitions {
					err = cmp.Or(err, kerr.ErrorForCode(partition.ErrorCode))
				}
			}
		})
	if err == nil {
		done()
	}
	return err
}

// leave frees the partitions at once, which the library does not do for a
// static member. The member's id keeps it from removing a successor.
func (k *consumer) leave(memberID string) {
	if memberID == "" {
		return
	}
	request := kmsg.NewPtrLeaveGroupRequest()
	request.Group, request.MemberID = k.settings.groupFor(k.topic), memberID
	request.Members = []kmsg.LeaveGroupRequestMember{{MemberID: memberID, InstanceID: new(k.instanceID())}}
	_, _ = request.RequestWith(k.life, k.client) // otherwise the session's end does it
}
