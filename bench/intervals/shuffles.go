package main

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"example.com/riata"
	"example.com/riata/table"
)

// shuffleData asks what riata finds in public data from which a shuffle has taken it.
func shuffleData(name string) {
	switch name {
	case "colon":
		shuffleArms()
	case "gdsc":
		shuffleResponse()
	default:
		fmt.Println("the data sets are colon and gdsc")
	}
}

func read(name string) *table.File {
	return must(table.Read(context.Background(), filepath.Join(os.Getenv("RIATA_DATASETS"), name), table.Options{}))
}

// shuffleArms deals colon's patients among its arms afresh, so that the arms do not differ.
func shuffleArms() {
	file := read("tasks/colon.csv.gz")
	arms := file.Column("group").Codes
	var deviates, rejected, half share
	for run := range uint64(*runs) {
		rand.New(rand.NewPCG(*seed+run, 2)).Shuffle(len(arms), func(a, b int) { arms[a], arms[b] = arms[b], arms[a] })
		m := fit(&file.Table, riata.Roles{Outcomes: []string{"y"}, Event: "event", Group: "group"}, riata.Options{Family: riata.Cox, Intervals: true})
		deviates.add(slices.ContainsFunc(m.Deviations, func(e riata.Effects) bool { return len(e.Index) > 0 }))
		rejected.add(m.Evidence.Test.P <= 0.05)
		half.add(m.Evidence.Test.P <= 0.5)
	}
	fmt.Printf("colon, %d shuffles: the model has a deviation in %v; p is at most 0.05 in %v, and 0.5 in %v\n", *runs, deviates, rejected, half)
}

// shuffleResponse shuffles nilotinib's within each tissue, so that no feature has an effect.
func shuffleResponse() {
	file := read("gdsc.csv.gz")
	response, byTissue := file.Column("ic50.Nilotinib").Values, map[int32][]int{}
	for i, tissue := range file.Column("tissue").Codes {
		byTissue[tissue] = append(byTissue[tissue], i)
	}
	roles := riata.Roles{Outcomes: []string{"ic50.Nilotinib"}, Drop: []string{"ic50.*"}, Group: "tissue"}
	stable, frequent := map[riata.Term]int{}, map[riata.Term]int{}
	for run := range uint64(*runs) {
		rng := rand.New(rand.NewPCG(*seed+run, 3))
		for _, tissue := range slices.Sorted(maps.Keys(byTissue)) {
			rows := byTissue[tissue]
			rng.Shuffle(len(rows), func(a, b int) { response[rows[a]], response[rows[b]] = response[rows[b]], response[rows[a]] })
		}
		result := must(riata.Stability(context.Background(), must(riata.NewData(&file.Table, roles)), riata.Options{Threads: *threads}))
		for _, t := range result.Terms {
			if t.Stable {
				stable[t.Term]++
			}
			if t.Frequency >= result.Threshold {
				frequent[t.Term]++
			}
		}
	}
	fmt.Printf("gdsc, %d shuffles: stable %v; by frequency alone %v\n", *runs, stable, frequent)
}
