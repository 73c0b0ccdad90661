export * from "../../../typescript/src/gen/index.ts";
