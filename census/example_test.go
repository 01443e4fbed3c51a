package census_test

import (
	"fmt"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/manifest"
)

func ExampleIdentify() {
	fmt.Println(census.Identify("git@github.com:Acme/Shop.git"))
	// Output: github.com/acme/shop <nil>
}

func ExampleCensus_Why() {
	known := census.Of(census.Tuning, "rule 12", manifest.Repository{ID: "github.com/acme/shop"}).With(census.Census{
		Relations: []census.Relation{{From: "github.com/other/store", To: "github.com/acme/shop", Kind: census.Fork}},
	})
	if why, reserved := known.Why(manifest.Repository{ID: "github.com/other/store"}); reserved {
		fmt.Println(why)
	}
	// Output: github.com/other/store is a fork of github.com/acme/shop; github.com/acme/shop is reserved for its use in tuning (rule 12)
}
