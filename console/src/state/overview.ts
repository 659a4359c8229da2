import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Overview } from "../api/types";
import type { Query } from "./query";

/** One poll serves the navigation and every page. */
export const LiveOverview = createContext<Query<Overview>>({});

export const useOverview = () => useContext(LiveOverview);
