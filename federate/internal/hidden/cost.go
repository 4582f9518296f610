package hidden

import "example.com/riata/federate/internal/job"

// What all the parties send for each slot: to join it, to judge one of its columns, to frame that, and to move it into place.
const joinBytes, censusBytes, frameBytes, moveBytes = 550, 300, 40, 100

// busiestCensusBytes is the greatest part of censusBytes that one party sends.
const busiestCensusBytes = 128

// Traffic estimates what all the parties send to join their tables, as they have just done, and then to bring the columns through
// the join. further counts those beyond the features and the outcome.
func Traffic(p *job.Party, further int) (bytes, rounds float64) {
	const joinRounds, censusRounds = 50, 60
	sites := p.Study.DataSites()
	rounds = joinRounds
	for _, site := range sites {
		columns, each := float64(p.Layout.SiteFeatures[site])+float64(1+further)/float64(len(sites)), float64(moveBytes)
		if !p.Hidden.Whole(site) {
			each, rounds = each+censusBytes+frameBytes, joinRounds+censusRounds
		}
		bytes += float64(p.Hidden.Tables[site].Slots) * (joinBytes + columns*each)
	}
	return bytes, rounds
}
