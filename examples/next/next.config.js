export default {
  // Otherwise a build may ask npm's registry about newer releases.
  experimental: { agentUpgrade: false },
};
