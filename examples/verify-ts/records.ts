// The parts of docs/format.cddl that this checker reads. A link is held as its digest.
export type Scope = { family: string; ecosystem: string };
export type Lines = { start: number; end: number };
export type Site = { path: string; start_line: number; end_line: number; except?: Lines[] };
export type Label = { scope: Scope; sites: Site[]; fixed_sites: Site[] };
export type Change = { path: string; base_path?: string; lines?: Lines[]; functions?: Site[] };
export type Case = { changes: Change[] };
export type Positive = { id: string; labels: Label[]; vulnerable: string; fixed: string };
export type Population = { positives: Positive[]; ordinary: { ecosystem: string; case: string }[] };

export type Place = { path: string; line: number; end_line?: number; flow?: boolean };
export type Finding = Place & { rule: string; cwes: number[]; family?: string; message?: string; fingerprint?: string; also?: Place[] };
export type Observation = { arm: string; case: string; roll: number; state: string; findings?: Finding[]; base_findings?: Finding[] };
export type BareAnswers = { answers: { observation: string; bare: string }[] };

export type Table<T> = Partial<Record<string, T[]>>;
export type Vocabulary = { families?: Table<number>; rules?: Table<string>; consequences?: Table<string>; together?: Table<number>; max_families?: number };
export type Method = {
  vocabulary: Vocabulary; attribution: string; match?: string; rolls: number; scopes?: Scope[]; require_judgment?: boolean; ships_as_rolls?: boolean;
};
export type Arm = { name: string; ecosystems?: string[]; rules?: Table<string> };
export type Combination = { name: string; rule: "any-of" | "all-of"; of: string[] };
export type Registration = { population: string; arms: string[]; combinations?: Combination[]; method: Method };

export type Rate = {
  count: number; of: number; unknown: number; rolls: number; unknown_hits?: number; unknown_alarms?: number; pooled?: number; few_pairs?: boolean;
};
export type Rates = { recall: Rate; false_alarms: Rate; precision: Rate; pair_correctness: Rate };
export type ArmResult = { name: string; arm?: string; observations?: string[]; scorecard: { scopes?: (Scope & Rates)[] } };
export type Result = { registration: string; population: string; arms: ArmResult[]; judgments?: string[]; bare?: string };

export type Person = { principal: string; key: string };
export type Judgment = { case: string; role: string; scope: Scope; finding: { rule: string; path: string; line: number }; call: string };
export type Review = { topic: string; subject: string; reviewer: Person; within?: string; judgment?: Judgment };
export type Signed = { topic: string; digest: string; signature: string; review?: Review };

/** An action has the fields that its kind of event needs. */
export type Action = {
  name?: string; collection?: string; registration?: string; result?: string; origin?: string; grade?: string;
  review?: { roster: string; producer: Person }; parties?: { owners?: string };
  producer?: Signed; statement?: Signed; statements?: Signed[];
};
export type Event = { author?: Signed; after?: string } & Partial<Record<"opened" | "registered" | "scored" | "judged", Action>>;
